"""The models' layers, registered so that saved models load."""

from nilm_tf.layers.as_series import AsSeries
from nilm_tf.layers.bahdanau_attention import BahdanauAttention
from nilm_tf.layers.gated_power import GatedPower
from nilm_tf.layers.power_features import PowerFeatures
from nilm_tf.layers.residual_convolution import ResidualConvolution
from nilm_tf.layers.self_attention import SelfAttention
from nilm_tf.layers.time2vector import Time2Vector

__all__ = [
    "AsSeries",
    "BahdanauAttention",
    "GatedPower",
    "PowerFeatures",
    "ResidualConvolution",
    "SelfAttention",
    "Time2Vector",
]
