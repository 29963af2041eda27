import logging
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import nilm_tf
from nilm_tf import fleet, presets
from nilm_tf.cli.app import main
from nilm_tf.data.readers import select_houses
from nilm_tf.data.readers.request import Request
from nilm_tf.data.writing import write_table

APPLIANCES = ["kettle", "microwave", "fridge", "dishwasher", "washing_machine"]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def meters(tmp_path):
    for name, house in zip("abc", nilm_tf.simulate(3, days=1, period=10).values(), strict=True):
        house.mains[1000:1100] = np.nan
        write_table(house.to_frame()[["mains"]], tmp_path / "meters" / f"{name}.csv")
    return tmp_path / "meters"


def test_a_mains_only_file_needs_no_model(run, meters, tmp_path):
    out = tmp_path / "estimates.csv"
    status, printed, _ = run("disaggregate", meters / "a.csv", "--out", out, "--report", tmp_path / "report.html")
    table = pd.read_csv(out, index_col="time")
    assert status == 0
    assert list(table) == ["mains", *APPLIANCES, "other"]
    assert table["mains"].isna().any()
    assert table.isna().eq(table["mains"].isna(), axis=0).all(axis=None)
    assert table.min(axis=None) >= 0
    np.testing.assert_allclose(table.drop(columns="mains").sum(axis=1, min_count=1), table["mains"], atol=0.01)
    assert f"{table['fridge'].sum() * 30 / 3.6e6:.2f}" in next(
        line for line in printed.splitlines() if "fridge" in line
    )
    assert "fridge" in (tmp_path / "report.html").read_text().lower()
    assert run("disaggregate", out, "--out", tmp_path / "again.parquet")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("{a} --out {a}", "never overwritten"),
        ("{a} --out {meters}/b.csv --model {meters}/b.csv", "never overwritten"),
        ("{a} --out {out}.xlsx", ".csv or .parquet"),
        ("{a} --out {out}.csv --model missing.keras", "missing.keras"),
        ("{a} --out {out}.csv --report {out}.pdf", ".html"),
        ("{a} --out {out}.csv --scheduler tcp://127.0.0.1:1", "folder"),
        ("{a} --out {out}.csv --format parquet", "ends in .parquet"),
        ("{meters} --out {out}.csv", "--houses"),
        ("{meters} --houses a --out {meters}/estimates.csv", "one more home"),
        ("{meters} --out {meters}", "never overwritten"),
        ("{meters} --out {out} --report {out}.html", "one home"),
    ],
)
def test_mistakes(run, meters, tmp_path, arguments, cause):
    places = {"a": meters / "a.csv", "meters": meters, "out": tmp_path / "out"}
    status, _, message = run("disaggregate", *(word.format(**places) for word in arguments.split()))
    assert status == 2
    assert cause in message
    assert [path.name for path in tmp_path.iterdir()] == ["meters"]


def test_a_trailing_slash_names_a_folder(run, meters, tmp_path):
    assert run("disaggregate", meters / "a.csv", "--out", f"{tmp_path}/run.v2/")[0] == 0
    assert len(pd.read_csv(tmp_path / "run.v2" / "a.csv")) == 2880


def test_quarter_hours_are_refused(run, tmp_path):
    write_table(nilm_tf.simulate(1, days=2, period=900)[1].to_frame(), tmp_path / "bill.csv")
    status, _, message = run("disaggregate", tmp_path / "bill.csv", "--out", tmp_path / "out.csv")
    assert status == 2
    assert "too coarse" in message


def test_a_fleet_survives_a_bad_file_and_redoes_only_what_changed(run, meters, tmp_path):
    out = tmp_path / "out"
    (meters / "b.csv").write_text("time,mains\n")
    status, printed, message = run("disaggregate", meters, "--out", out)
    assert (status, printed) == (2, "2 done, 0 skipped as already finished, 1 failed.\n")
    assert "b.csv" in message
    assert sorted(path.name for path in out.glob("*.csv")) == ["a.csv", "c.csv"]

    shutil.copy(meters / "a.csv", meters / "b.csv")
    assert run("disaggregate", meters, "--out", out)[:2] == (0, "1 done, 2 skipped as already finished, 0 failed.\n")
    assert (out / "a.csv").read_text() == (out / "b.csv").read_text()

    os.utime(meters / "a.csv", (0, 0))
    (out / "b.csv").write_text("cut short")
    assert run("disaggregate", meters, "--out", out)[1].startswith("2 done, 1 skipped")
    assert run("disaggregate", meters, "--out", out, "--timezone", "Asia/Tokyo")[1].startswith("3 done")


def test_a_dask_cluster_gives_the_same_tables(run, meters, tmp_path):
    distributed = pytest.importorskip("distributed")
    (meters / "bad.csv").write_text("time,mains\n")
    run("disaggregate", meters, "--out", tmp_path / "local", "--format", "parquet")
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    # Dask sets thread counts in this process's environment, which would change the rounding in later tests.
    with patch.dict(os.environ), distributed.LocalCluster(n_workers=2, threads_per_worker=2, **quiet) as cluster:
        arguments = ("--out", tmp_path / "dask", "--format", "parquet", "--scheduler", cluster.scheduler_address)
        assert run("disaggregate", meters, *arguments)[:2] == (2, "3 done, 0 skipped as already finished, 1 failed.\n")
        assert run("disaggregate", meters, *arguments)[1].startswith("0 done, 3 skipped")
    for name in "abc":
        local, remote = (pd.read_parquet(tmp_path / where / f"{name}.parquet") for where in ("local", "dask"))
        pd.testing.assert_frame_equal(local, remote, atol=0.02)


def test_demo_says_that_it_is_simulated(run, tmp_path):
    status, printed, _ = run("demo", "--out", tmp_path)
    assert status == 0
    assert "simulated" in printed
    assert "simulated" in (tmp_path / "report.html").read_text().lower()
    assert len(pd.read_csv(tmp_path / "simulated_estimates.csv")) == 7 * 2880


def test_a_fleet_replaces_only_its_own_results(run, meters, tmp_path):
    south = Path(shutil.copytree(meters, tmp_path / "south"))
    run("disaggregate", meters, "--out", tmp_path / "all")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.csv")}
    for data, out in ((south, tmp_path / "all"), (meters, south)):
        status, printed, message = run("disaggregate", data, "--out", out)
        assert (status, printed) == (2, "0 done, 0 skipped as already finished, 3 failed.\n")
        assert "was not made from" in message
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*.csv")}


def test_libraries_that_start_up_skips_can_still_be_imported(meters, tmp_path):
    script = f"""
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from nilm_tf.cli.app import app
app(["disaggregate", {str(meters / "a.csv")!r}, "--out", {str(tmp_path / "out.csv")!r}], standalone_mode=False)
assert not {{"matplotlib", "scipy.signal"}} & set(sys.modules)
import matplotlib.figure, scipy.sparse
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_two_jobs_at_once_cannot_both_claim_a_table(meters, tmp_path, monkeypatch):
    south = Path(shutil.copytree(meters, tmp_path / "south"))
    plans = [
        fleet.plan_fleet(select_houses(data), Request.of(30), presets.locate("uk"), tmp_path / "all", ".csv")
        for data in (meters, south)
    ]

    def write_slowly(model, house, out):
        time.sleep(0.2)
        out.write_text("estimates")

    monkeypatch.setattr(fleet, "write_estimates", write_slowly)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda homes: fleet.run_home(None, homes[0]), plans))
    assert sorted(result.status for result in results) == ["done", "failed"]
