"""Disaggregating readings as they arrive."""

from nilm_tf.streaming.stream import Stream

__all__ = ["Stream"]
