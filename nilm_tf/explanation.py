"""What an attention model looked at for one moment's estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nilm_tf.data.house import House, Watts
from nilm_tf.data.windows import bridged, cut, enclosing, stretches
from nilm_tf.disaggregator import Disaggregator
from nilm_tf.errors import NilmError
from nilm_tf.models import introspection
from nilm_tf.models.scaled_network import ScaledNetwork


@dataclass(frozen=True)
class Explanation:
    """One window of the mains, and the arrays that a network computes from it.

    Attributes:
        window: The mains in watts, with the explained moment at index `len(window) // 2`.
    """

    scaled: ScaledNetwork
    window: Watts

    @property
    def attention(self) -> Watts:
        """The Bahdanau weight of each sample of the window. They add up to 1."""
        return introspection.bahdanau_weights(self.scaled.network, self._inputs)[0]

    @property
    def self_attention(self) -> Watts:
        """The self-attention weights between the window's samples."""
        return introspection.self_attention_weights(self.scaled.network, self._inputs)[0]

    @property
    def time2vector(self) -> Watts:
        """Time2Vector's linear and periodic feature for each sample."""
        return introspection.time2vector_features(self.scaled.network, self._inputs)[0]

    @property
    def _inputs(self) -> Watts:
        return self.scaled.scaling.scale_mains(self.window[None])


def explain(model: Disaggregator, data: House | pd.Series, appliance: str, at: pd.Timestamp | str) -> Explanation:
    """The window around `at`, as the appliance's network sees it. A time with no zone is on the data's clock."""
    house = model.prepare(data)
    scaled = next((each for each in model.networks if appliance in each.appliances), None)
    if scaled is None:
        raise NilmError(f"The model does not estimate {appliance!r}. Choose from: {', '.join(model.card.appliances)}.")
    length = scaled.network.input_shape[1]
    if length is None:
        raise NilmError(f"{model.card.model} has no window and no attention. Use one of the attention paper's models.")
    moment = pd.Timestamp(at)
    moment = moment.tz_localize(house.start.tz) if moment.tz is None or house.start.tz is None else moment
    position = np.array([(moment - house.start) // pd.Timedelta(seconds=house.period)])
    if not 0 <= position[0] < len(house) or np.isnan(house.mains[position[0]]):
        raise NilmError(f"The mains is unknown at {at}. Give a time with a reading, from {house.start} to {house.end}.")
    mains = bridged(house.mains, house.period)
    return Explanation(scaled, cut(mains, position - length // 2, length, enclosing(stretches(mains), position))[0])
