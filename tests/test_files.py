import pytest

from nilm_tf.errors import NilmError
from nilm_tf.files import check_output, written_whole


def test_a_file_appears_only_when_it_is_finished(tmp_path):
    target = tmp_path / "new" / "table.csv"
    with written_whole(target) as draft:
        draft.write_text("whole")
        assert draft.name == target.name and not target.exists()
    assert target.read_text() == "whole"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), NilmError)]
)
def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path, failure, raised):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(raised), written_whole(target) as draft:
        draft.write_text("half")
        raise failure
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "house_1.csv").write_text("readings")
    (tmp_path / "link.csv").symlink_to(tmp_path / "data" / "house_1.csv")
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "old.csv").write_text("estimates")
    return tmp_path


@pytest.mark.parametrize(
    ("output", "source", "message"),
    [
        ("out.txt", "data", "ends in .csv"),
        ("folder.csv", "data", "is a folder"),
        ("old.csv/out.csv", "data", "not a writable folder"),
        ("data/house_1.csv", "data", "never overwritten"),
        ("data/../data/house_1.csv", "data/house_1.csv", "never overwritten"),
        ("data/new/../house_1.csv", "data/house_1.csv", "never overwritten"),
        ("link.csv", "data/house_1.csv", "never overwritten"),
    ],
)
def test_a_bad_output_is_refused_with_its_cause(folder, output, source, message):
    with pytest.raises(NilmError, match=message):
        check_output(folder / output, [folder / source], (".csv",))


@pytest.mark.parametrize("output", ["old.csv", "new/deeper/OUT.CSV"])
def test_a_good_output_passes_and_nothing_is_created(folder, output):
    before = set(folder.rglob("*"))
    check_output(folder / output, [folder / "data", "uk"], (".csv",))
    assert set(folder.rglob("*")) == before
