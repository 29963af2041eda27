"""Fixtures for tests that train. Keras is imported only when one is used."""

import os
from contextlib import contextmanager
from functools import cache

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@pytest.fixture(scope="module")
def own_models():
    """A registry that has the tests' own architectures too, and that forgets whatever this module registers."""
    from nilm_tf.models import register, registry
    from tests import tiny

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_ARCHITECTURES", dict(registry._ARCHITECTURES))
        for architecture in tiny.OWN:
            register(architecture)
        yield


@pytest.fixture(scope="session")
def fitted():
    """From a model's name to that model at a tiny size, trained once for all tests. Do not change it."""
    from tests import tiny

    return cache(lambda name: tiny.model(name).fit(tiny.homes()[2], steps=tiny.STEPS))


@pytest.fixture
def full_disk():
    """A context in which no file can grow past `size` bytes."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
