"""Model files, including those that no one should have sent."""

import hashlib
import io
import json
import tracemalloc
import zipfile
import zlib

import h5py
import keras
import numpy as np
import pytest

import nilm_tf
from nilm_tf import NilmError
from tests import tiny

CARD, WEIGHTS = "nilm_tf.json", "model.weights.h5"


@pytest.fixture(scope="module")
def originals(fitted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name in ("s2p", "gated"):
        fitted(name).save(folder / f"{name}.keras")
    return folder


@pytest.fixture
def changed(originals, tmp_path):
    """Writes a copy of a model file with its record, weights or other members changed."""

    def write(record=None, weights=None, members=(), name="s2p", checksum=False, compression=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(originals / f"{name}.keras") as archive:
            contents = {member: archive.read(member) for member in archive.namelist()}
        card, buffer = json.loads(contents[CARD]), io.BytesIO(contents[WEIGHTS])
        if record:
            record(card)
        if weights:
            with h5py.File(buffer, "r+") as store:
                names = []
                store.visit(names.append)
                array = next(each for each in names if isinstance(store[each], h5py.Dataset))
                shape = store[array].shape
                del store[array]
                weights(store, array, shape)
        if not checksum:  # A stranger can compute a new one, so it must not be what stops these files.
            del card["checksum"]
            crc = zlib.crc32(dict(members).get(WEIGHTS, buffer.getvalue()))
            card["checksum"] = hashlib.sha256(json.dumps([card, crc], sort_keys=True).encode()).hexdigest()
        contents |= {CARD: json.dumps(card), WEIGHTS: buffer.getvalue(), **dict(members)}
        with zipfile.ZipFile(tmp_path / "changed.keras", "w", compression) as archive:
            for member, content in contents.items():
                archive.writestr(member, content)
        return tmp_path / "changed.keras"

    return write


def refusal(path, message="is damaged"):
    with pytest.raises(NilmError, match=message) as caught:
        nilm_tf.load(path)
    assert path.name in str(caught.value)
    return str(caught.value.__cause__)


def test_a_file_zipped_again_and_renamed_still_loads(changed, fitted, tmp_path):
    path = changed(checksum=True).rename(tmp_path / "download")
    np.testing.assert_array_equal(tiny.weights(nilm_tf.load(path)), tiny.weights(fitted("s2p")))


def test_keras_opens_it_too(originals, fitted):
    network = keras.saving.load_model(originals / "s2p.keras")
    np.testing.assert_array_equal(network.get_weights()[0], fitted("s2p").networks[0].network.get_weights()[0])


def test_a_wrong_path_is_never_a_fresh_model(tmp_path):
    refusal(tmp_path / "missing.keras", "There is no model file")
    with pytest.raises(NilmError, match="There is no model file"):
        nilm_tf.Disaggregator(start_from=tmp_path / "missing.keras").fit(tiny.homes(), steps=1)


def test_a_cut_or_corrupted_file(originals, tmp_path):
    whole, path = (originals / "s2p.keras").read_bytes(), tmp_path / "cut.keras"
    middle = whole.index(b"\x89HDF") + 5000
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for content in (b"", b"time,mains\n", whole[:middle], whole[:-10], flipped):
        path.write_bytes(content)
        refusal(path)


def test_a_foreign_keras_file(tmp_path):
    keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)]).save(tmp_path / "foreign.keras")
    refusal(tmp_path / "foreign.keras", "was not saved by nilm-tf")


def test_a_newer_format_or_an_unknown_model_is_named(changed):
    refusal(changed(lambda record: record.update(format_version=2, card=None)), "format version 2.*Upgrade")
    refusal(changed(lambda record: record["card"].update(model="theirs")), "'theirs', which is not registered")


def test_an_edit_is_noticed(changed):
    refusal(changed(lambda record: record["card"].update(period=6), checksum=True), "was changed after")
    zeroed = changed(weights=lambda store, name, shape: store.create_dataset(name, shape, "f"), checksum=True)
    refusal(zeroed, "was changed after")


@pytest.mark.parametrize(
    "values",
    [
        {"period": 0},
        {"period": "30"},
        {"max_period": float("nan")},
        {"appliances": ["kettle"], "thresholds": {"kettle": 1}},
        {"appliances": []},
        {"thresholds": {}},
        {"history": 3},
        {"scores": [{"mae": 1}]},
        {"surprise": 1},
    ],
    ids=str,
)
def test_an_impossible_card(changed, values):
    refusal(changed(lambda record: record["card"].update(values)))


def test_impossible_scaling_or_weights(changed):
    assert "scaling" in refusal(changed(lambda record: record["networks"][0]["scaling"].update(mains_std=0)))
    assert "need" in refusal(changed(weights=lambda store, name, shape: None))
    unknown = changed(weights=lambda store, name, shape: store.create_dataset(name, data=np.full(shape, np.nan, "f")))
    assert "not finite" in refusal(unknown)


@pytest.mark.parametrize(
    ("name", "sizes", "reason"),
    [
        ("s2p", {"window": 50_000, "filters": [10_000], "dense_units": 100_000}, "weights, not"),
        ("s2p", {"window": 10**12}, "too large"),
        ("gated", {"depths": [10**9, 1]}, "too large"),
        ("gated", {"dilations": [10**9]}, "too large"),
        ("gated", {"strides": [4] * 20, "widths": [1] * 20, "depths": [0] * 20}, "context"),
    ],
)
def test_absurd_sizes_are_refused_before_anything_is_allocated(changed, originals, name, sizes, reason):
    assert reason in refusal(changed(lambda record: record["networks"][0]["sizes"].update(sizes), name=name))
    nilm_tf.load(originals / "s2p.keras")  # Nothing was left behind for the next model to allocate.


@pytest.mark.parametrize("member", [CARD, WEIGHTS])
def test_a_zip_bomb_is_not_unpacked(changed, member):
    path = changed(members={member: bytes(40_000_000)})
    tracemalloc.start()
    reason = refusal(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "unpacks to far more" in reason
    assert peak < 1e6


def test_compression_that_cannot_be_bounded(changed):
    assert "Only deflation" in refusal(changed(compression=zipfile.ZIP_BZIP2))


def test_weights_cannot_come_from_another_file_or_from_nowhere(changed, tmp_path):
    private = tmp_path / "private"
    private.write_bytes(bytes(10_000))

    def link(store, name, shape):
        store[name] = h5py.ExternalLink(private, "/")

    def external(store, name, shape):
        store.create_dataset(name, shape, "f", external=[(str(private), 0, 10_000)])

    def virtual(store, name, shape):
        layout = h5py.VirtualLayout(shape, "f")
        layout[...] = h5py.VirtualSource(str(private), "data", shape)
        store.create_virtual_dataset(name, layout)

    assert "links to" in refusal(changed(weights=link))
    assert "stored elsewhere" in refusal(changed(weights=external))
    assert "stored elsewhere" in refusal(changed(weights=virtual))
    assert "larger than" in refusal(changed(weights=lambda store, name, _: store.create_dataset(name, (10**9,), "f")))


def test_the_keras_configuration_is_never_run(changed, fitted, tmp_path):
    marker = tmp_path / "ran"
    config = {"module": "os", "class_name": "mkdir", "config": {"path": str(marker)}}
    model = nilm_tf.load(changed(members={"config.json": json.dumps(config)}))
    np.testing.assert_array_equal(tiny.weights(model), tiny.weights(fitted("s2p")))
    assert not marker.exists()


def test_a_full_disk_leaves_the_earlier_file(fitted, tmp_path, full_disk):
    path = tmp_path / "home.keras"
    fitted("gated").save(path)
    whole = path.read_bytes()
    for room in (100, len(whole) // 2, len(whole) - 100):
        with pytest.raises(NilmError, match="Cannot write"), full_disk(room):
            fitted("gated").save(path)
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_bytes() == whole
