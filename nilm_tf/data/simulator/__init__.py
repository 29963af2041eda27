"""Seeded simulated homes, and the machines in them. The ranges are general engineering figures, not measurements."""

from nilm_tf.data.simulator.catalogue import OTHER_KINDS, TARGET_KINDS, draw_device
from nilm_tf.data.simulator.device import Device
from nilm_tf.data.simulator.household import simulate
from nilm_tf.data.simulator.layouts import write_redd, write_ukdale

__all__ = ["OTHER_KINDS", "TARGET_KINDS", "Device", "draw_device", "simulate", "write_redd", "write_ukdale"]
