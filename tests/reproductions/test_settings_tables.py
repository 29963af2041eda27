"""Tables 1 to 3, and the published numbers."""

import json
from pathlib import Path

import pytest

from reproductions import published, table1, table2, table3
from reproductions.budgets import CPU, PAPER
from reproductions.pace import Pace
from reproductions.results import markdown_table
from reproductions.scoring import is_undertrained

RESULTS = Path(__file__).parents[2] / "reproductions" / "results"


@pytest.mark.parametrize("module", [table1, table2])
def test_committed_settings_tables_are_what_the_code_uses(module, tmp_path):
    module.main([f"--out={tmp_path}"])
    (written,) = tmp_path.glob("*.md")
    assert written.read_text("utf-8") == (RESULTS / written.name).read_text("utf-8")


def test_the_scaling_is_the_papers(tmp_path):
    table1.main([f"--out={tmp_path}"])
    cells = json.loads((tmp_path / "table1.json").read_text())["cells"]
    assert {cell["series"]: (cell["mean"], cell["std"]) for cell in cells} == published.TABLE_1


@pytest.mark.parametrize("model", published.MODEL_NAMES)
def test_the_paper_budget_is_table_2_and_cpu_keeps_the_architecture(model):
    assert table2.settings(PAPER, model).items() >= {**published.TABLE_2, "active_share": 0}.items()
    assert PAPER.training(model).steps is None
    assert not CPU.training(model).sizes


def test_table3_scales_a_step_to_the_papers_windows(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(table3, "measure_pace", lambda cell: Pace(step=0.5, shortest=0, longest=0))
    table3.main([f"--out={tmp_path}", "--models=s2p_self_attention"])
    (cell,) = json.loads((tmp_path / "table3.json").read_text())["cells"]
    assert (cell["seconds"], cell["parameters"], cell["paper_parameters"]) == (600, 943_806, 953_643)
    assert "-1.03%" in capsys.readouterr().out


def test_published_scores_give_the_reductions_that_the_paper_quotes():
    first, third = published.TABLE_4["s2p"], published.TABLE_4["s2p_self_attention"]
    reductions = [round(100 * (1 - third[name]["mae"] / first[name]["mae"])) for name in first]
    assert reductions == [39, 40, 25, 19]  # The text has 38 for the first.


@pytest.mark.parametrize(
    ("mae", "zero_mae", "constant", "expected"),
    [
        (9, 10, False, False),
        (10, 10, False, True),
        (9, 10, True, True),
        (1, 0, False, False),
        (None, None, False, False),
    ],
)
def test_undertrained_means_no_better_than_zero(mae, zero_mae, constant, expected):
    assert is_undertrained({"mae": mae, "zero_mae": zero_mae, "constant": constant}) is expected


def test_a_name_cannot_break_a_table():
    assert markdown_table(["a", "b"], [["x|y", "1"]]) == "| a    |   b |\n| ---- | --: |\n| x\\|y |   1 |"
