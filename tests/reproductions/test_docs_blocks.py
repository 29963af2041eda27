from pathlib import Path

import pytest

from reproductions import docs

ROOT = Path(__file__).parents[2]


def test_the_docs_show_the_committed_results():
    assert not [page.name for page, _ in docs.stale_pages(ROOT)], "run `python -m reproductions.docs`"


@pytest.fixture
def page(tmp_path):
    (tmp_path / "reproductions/results").mkdir(parents=True)
    (tmp_path / "reproductions/results/one.md").write_text("| a\\1 |\n")
    return tmp_path / "README.md"


def test_only_marked_blocks_are_refreshed(page):
    mention = "Use `<!-- generated: NAME -->`.\n"
    page.write_text(f"{mention}<!-- generated: one -->\nold\n<!-- end -->\nkept\n<!-- generated: one --><!-- end -->\n")
    assert list(dict(docs.stale_pages(page.parent))) == [page]
    docs.main([f"--root={page.parent}"])
    block = "<!-- generated: one -->\n| a\\1 |\n<!-- end -->\n"
    assert page.read_text() == f"{mention}{block}kept\n{block}"
    assert not list(docs.stale_pages(page.parent))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<!-- generated: one -->\nprose\n<!-- generated: one -->\n<!-- end -->\n", "never ends"),
        ("<!-- generated: two -->\n<!-- end -->\n", "does not exist"),
    ],
)
def test_a_wrong_marker_loses_no_prose(page, capsys, text, message):
    page.write_text(text)
    other = page.parent / "docs/other.md"
    other.parent.mkdir()
    other.write_text("<!-- generated: one --><!-- end -->")
    with pytest.raises(SystemExit, match="2"):
        docs.main([f"--root={page.parent}"])
    assert message in capsys.readouterr().err and page.read_text() == text
    assert "| a" in other.read_text()
