"""Figures of estimates and of what a network does.

Each function takes plain data and returns a matplotlib `Figure`, without touching pyplot or its settings.
"""

from nilm_tf.plots.networks import plot_attention, plot_cycles, plot_history, plot_time2vector
from nilm_tf.plots.power import plot_daily_energy, plot_estimates

__all__ = ["plot_attention", "plot_cycles", "plot_daily_energy", "plot_estimates", "plot_history", "plot_time2vector"]
