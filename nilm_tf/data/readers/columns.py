"""What a column's name says: its unit, whether it is power at all, and whether it is the mains."""

import re
import unicodedata
from dataclasses import dataclass, replace

from nilm_tf.appliances import APPLIANCES, canonical_name
from nilm_tf.data.readers.units import Unit, unit_named


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


GENERATION = "generation"

_OTHER_UNITS = _words("v mv kv a ma amp amps hz var kvar varh kvarh vah kvah % °c °f c f m3 l ppm lx dbm s € $ £")
_POWER = _words("power leistung wirkleistung vermogen puissance potencia potenza effekt p pwr")
_ENERGY = _words("energy energie counter cumulative lifetime register zählerstand")
_APPARENT = _words("apparent aprt")
_FILLERS = _words(
    "sensor active act real avg average mean instantaneous instant value values state reading readings measured "
    "electric electrical electricity elec in of the now data rms"
) | (_POWER | _ENERGY | _APPARENT)
_MAINS = _words("mains aggregate aggregated agg")
_IMPORT = _words("import imported delivered bezug")
_EXPORT = _words("export exported returned return ret received einspeisung")
_TOTALS = _IMPORT | _words(
    "main total sum house home household whole building site grid net global meter smart smartmeter overall supply "
    "use used usage consumption consumed load demand verbrauch gesamt verbruik consommation consumo"
)
_USES = _words("consumption demand usage use")
_PHASES = _words("phase leg line tariff")
_PLACES = _words("home kitchen laundry utility room plug smartplug socket outlet switch smart consumption usage load")
# One of these words rules a column out.
_NOT_POWER = {
    "volts": "volt volts voltage vrms spannung tension",
    "amps": "amps ampere amperes amperage irms intensity stromstärke",
    "a peak or a spread": "max maximum min minimum peak std stddev limit threshold",
    "reactive power": "reactive react var kvar varh kvarh",
    GENERATION: "generation generated production produced pv inverter",
    "a flag": "flag flags issues status quality valid error estimated occupied occupancy is has onoff",
    "not power": "frequency freq hz pf factor cosphi angle thd temp temperature humidity pressure cost costs price "
    "rssi signal soc percent percentage co2 id uptime unnamed duration latitude longitude serial",
}
# These rule it out only with no other word, since `gas` is a meter and `gas_boiler` a load.
_NOT_POWER_ALONE = _words(
    "current amp v u i q s f dpf apf gas water battery level index row no number count samples "
    "year month day hour minute second "
    "seconds week weekday weekend holiday rate tariff type unit units note notes comment result table interval period "
    "offset ok on off open relay online mode version weather wind speed rain time date timestamp"
)
_GENERATION_ALONE = _words("solar gen panels")
GENERIC_RANK = 3
"""The rank of a name such as `power` or `value`, which does not say of what."""
_LEG = re.compile(r"[lt][1-4]")


@dataclass(frozen=True)
class Column:
    """The meaning of a column's name.

    Attributes:
        name: The name as written.
        appliance: Its name as a submeter.
        unit: The unit that it states.
        not_power: Why it can be neither mains nor appliance, if so.
        energy: It holds energy, by its unit or its words.
        apparent: It holds apparent power.
        rank: How surely it is the mains, lowest first, if it may be.
        group: What it shares with the other phases or tariffs that sum to the mains, if it is one.
        direction: 1 for import only, -1 for export only, else 0.
        says_power: Its words say that it is power, if not in what unit.
    """

    name: str
    appliance: str
    unit: Unit | None = None
    not_power: str | None = None
    energy: bool = False
    apparent: bool = False
    rank: int | None = None
    group: frozenset[str] | None = None
    direction: int = 0
    says_power: bool = False

    def in_unit(self, unit: Unit | None) -> "Column":
        """This column, with a unit learnt from its cells."""
        return replace(self, unit=unit, energy=unit.energy, apparent=unit.apparent) if unit else self


def is_unit(cell: str) -> bool:
    """Whether a cell is nothing but a unit, of power or of anything else."""
    text = cell.strip("()[] ").lower()
    return bool(unit_named(text)) or text in _OTHER_UNITS


def describe(name: str) -> Column:
    """What this column name says."""
    text = unicodedata.normalize("NFKC", name).strip()
    if text.startswith(("=", "+", "-", "@")):
        return Column(name, name)
    label = re.sub(r"(?i)^sensor\.|p1[ _]?(?=meter)|(?<=watt)[ _-](?=hour)", "", text)
    brackets = [match for match in re.finditer(r"[(\[]([^()\[\]]*)[)\]]", label) if is_unit(match[1].split("/")[0])]
    stated = brackets[-1][1].strip() if brackets else ""
    label = label.replace(brackets[-1][0], " ") if brackets else label
    # Words part at capitals too, though not inside a unit such as kWh.
    spaced = re.sub(r"(?<=[a-z]{2})(?=[kK]?W|[A-Z][a-z]|[A-Z]\d?\b)|(?<=[a-zA-Z]{3})(?=\d)", " ", label)
    words = re.findall(r"[^\W_]+|[%°]", spaced.lower())
    unit = unit_named(stated.split("/")[0]) or next(filter(None, map(unit_named, reversed(words))), None)
    words = [word for word in words if not unit_named(word)]
    own = [word for word in words if word not in _FILLERS]
    says_power = bool(unit and not unit.energy) or bool((_POWER | _MAINS) & set(words))
    momentary = "current" in own and own[-1] in _USES
    if says_power or unit or momentary:
        own = [word for word in own if word != "current"]  # As in `current_power`.
    rank, group = _as_mains(own)
    measured = bool(unit or _POWER & set(words))
    return Column(
        name=name,
        appliance=_as_appliance(label, own),
        unit=unit,
        not_power=f"in {stated}" if stated and not unit else _not_power(own, measured),
        energy=unit.energy if unit else bool(_ENERGY & set(words)) and not (_POWER & set(words) or momentary),
        apparent=bool(unit and unit.apparent) or bool(_APPARENT & set(words)),
        rank=rank,
        group=group,
        direction=-1 if _EXPORT & set(own) else 1 if _IMPORT & set(own) else 0,
        says_power=says_power,
    )


def _not_power(words: list[str], measured: bool) -> str | None:
    for reason, ruled_out in _NOT_POWER.items():
        if _words(ruled_out) & set(words):
            return reason
    rest = {
        word for word in words if word not in _TOTALS | _MAINS | _EXPORT and not re.fullmatch(r"[lt]?\d+|[abc]", word)
    }
    if rest and rest <= _GENERATION_ALONE:
        return GENERATION
    rest = {re.sub(r"\d+$", "", word) for word in rest - (_PHASES if len(words) > 1 else set())}
    if rest and rest <= _NOT_POWER_ALONE and not (measured and rest <= {"amp", "interval"}):
        return "not power"
    if measured or not words:
        return None
    if "current" in words or (words[-1] == "a" and len(words) > 1 and re.fullmatch(r"l\d", words[-2])):
        return "amps"
    return {"v": "volts", "%": "not power", "on": "a flag", "open": "a flag", "count": "not power"}.get(words[-1])


def _as_mains(words: list[str]) -> tuple[int | None, frozenset[str] | None]:
    """The rank and the group of a column with these words."""
    named = set(words)
    numbered = bool(named & (_MAINS | _PHASES | _IMPORT | _EXPORT | {"main"}))
    legs = {word for word in named if _LEG.fullmatch(word) or word in ("a", "b", "c") or (numbered and word in "1234")}
    rest = named - legs - _PHASES
    group = frozenset(rest) if legs else None
    if rest <= _MAINS | _TOTALS | _EXPORT:
        if rest & _MAINS:
            return (1 if legs else 0), group
        return (4 if legs else 2 if rest else GENERIC_RANK), group
    return ((6 if legs else 5), group) if rest & (_MAINS | {"grid"}) else (None, None)


def _as_appliance(label: str, words: list[str]) -> str:
    core = canonical_name("_".join(word for word in words if word not in _PLACES))
    if core in APPLIANCES:
        return core
    parts = canonical_name(label).strip("_").split("_")
    while len(parts) > 1 and (unit_named(parts[-1]) or parts[-1] in _POWER | _ENERGY | _APPARENT | {"active", "value"}):
        parts.pop()
    return "_".join(parts)
