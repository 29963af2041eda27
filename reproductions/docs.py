"""Copying result tables into the docs, so that no figure there is typed by hand."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from nilm_tf import NilmError
from nilm_tf.files import written_whole
from reproductions.options import option, run_command

logger = logging.getLogger("reproductions.docs")

_OPENING = re.compile(r"^<!-- generated: (\S+) -->", re.MULTILINE)
_BLOCK = re.compile(_OPENING.pattern + r"(?:(?!<!-- generated:).)*?<!-- end -->", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class DocsOptions:
    root: Annotated[Path, option("--root", "DIR", "The checkout; by default the current folder.")] = Path()


def stale_pages(root: Path) -> Iterator[tuple[Path, str]]:
    """The pages whose generated blocks differ from the result files, each with the text that it should have.

    Wrong markers are raised last, so that they hold up no other page.
    """
    if not (root / "reproductions" / "results").is_dir():
        raise NilmError(f"{root.resolve()} has no reproductions/results. Run this in a checkout, or give --root.")
    mistakes = []
    for page in [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]:
        try:
            text = _refreshed(page, root)
        except NilmError as error:
            mistakes.append(str(error))
        else:
            if text != page.read_text("utf-8"):
                yield page, text
    if mistakes:
        raise NilmError("\n".join(mistakes))


def _refreshed(page: Path, root: Path) -> str:
    def block(match: re.Match[str]) -> str:
        result = root / "reproductions" / "results" / f"{match[1]}.md"
        if not result.is_file():
            raise NilmError(f"{page} shows {result}, which does not exist. Run that reproduction, or mend the marker.")
        return f"<!-- generated: {match[1]} -->\n{result.read_text('utf-8').strip()}\n<!-- end -->"

    before = page.read_text("utf-8")
    text, blocks = _BLOCK.subn(block, before)
    if blocks != len(_OPENING.findall(before)):
        raise NilmError(f"{page} has a generated block that never ends. Close it with <!-- end -->.")
    return text


def run(options: DocsOptions) -> None:
    """Fill each block from `<!-- generated: NAME -->` to `<!-- end -->` in README.md and docs/*.md
    with reproductions/results/NAME.md."""
    for page, text in stale_pages(options.root):
        with written_whole(page) as draft:
            draft.write_text(text, "utf-8")
        logger.info("Refreshed %s.", page)


def main(argv: Sequence[str] | None = None) -> None:
    run_command(run, argv, DocsOptions)


if __name__ == "__main__":
    main()
