"""Tiny models with random weights, which react to every sample within their reach and cost no training."""

from functools import cache

import keras
import numpy as np

import nilm_tf
from nilm_tf import models
from nilm_tf.card import ModelCard
from nilm_tf.data.scaling import Scaling
from nilm_tf.models.scaled_network import ScaledNetwork
from tests.tiny import PERIOD, SIZES


@cache
def untrained(name, appliances=("fridge",)):
    keras.utils.set_random_seed(1)
    architecture, networks = models.get(name), []
    together = isinstance(architecture.geometry, models.AnyLength)
    for number, group in enumerate([appliances] if together else [(one,) for one in appliances]):
        chosen = dict(SIZES.get(name, {}))
        if "window" in chosen:
            chosen["window"] += 5 * number
        sizes = architecture.sizes_for(group, PERIOD, chosen)
        network = architecture.build(**sizes)
        if together:
            scaling = Scaling()
        else:
            rng = np.random.default_rng(number)
            for weight in network.trainable_weights:
                weight.assign(rng.normal(0, 0.4, weight.shape))
            scaling = Scaling(None if getattr(architecture.geometry, "stride", 1) > 1 else 522, 814, 400, 300)
        networks.append(ScaledNetwork(group, network, sizes, scaling))
    card = ModelCard(name, PERIOD, 2 * PERIOD, list(appliances), dict.fromkeys(appliances, 20), {})
    return nilm_tf.Disaggregator.from_networks(card, networks)


def rough_mains(samples, seed=0):
    """Steps and noise, from well under to well over what the models estimate."""
    rng = np.random.default_rng(seed)
    levels = rng.choice([60, 300, 1200, 3000], samples).repeat(rng.integers(1, 9, samples))[:samples]
    return (levels + rng.uniform(0, 40, samples)).round(1).astype(np.float32)
