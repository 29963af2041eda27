"""A researcher's files as rows of a table."""

import sys

import pytest

import nilm_tf
from nilm_tf import NilmError
from reproductions.architectures import resolve
from reproductions.budgets import Training
from reproductions.cells import Cell

FILE = """
from nilm_tf.models import Architecture, WindowToWindow
from my_blocks import build
ARCHITECTURE = Architecture("mine", build, WindowToWindow({stride}))
"""
BLOCKS = """
import keras
def build(window=4):
    return keras.Sequential([keras.Input((window, 1)), keras.layers.Flatten(), keras.layers.Dense(window)])
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.setattr("nilm_tf.models.registry._ARCHITECTURES", dict(nilm_tf.models.registry._ARCHITECTURES))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_blocks.py").write_text(BLOCKS)
    for stride in (1, 2):
        (tmp_path / f"stride_{stride}.py").write_text(FILE.format(stride=stride))


def test_a_file_imports_its_neighbours_and_needs_no_suffix():
    assert resolve(["s2p", "stride_1", "stride_1.py"]) == ("s2p", "mine")


def test_two_files_cannot_share_a_row():
    with pytest.raises(NilmError, match=r"stride_1\.py and stride_2\.py both"):
        resolve(["stride_1.py", "stride_2.py"])


def test_another_geometry_is_another_cell():
    houses = list(nilm_tf.simulate(1, days=0.1).values())

    def settings(file):
        return Cell(*resolve([file]), ("fridge",), houses, Training(nilm_tf.models.WindowRecipe())).settings

    assert settings("stride_1.py") == settings("stride_1.py") != settings("stride_2.py")
