"""Rewrites the generated parts of the pages: `make pages`.

Such a part lies between `<!-- generated: NAME -->` and `<!-- end -->`. The rest is written by hand.
"""

import re
from pathlib import Path

from docs.tools import coverage, speed

DOCS = Path(__file__).parents[1]
PART = re.compile(r"(<!-- generated: (.*?) -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def main() -> None:
    parts = {"coverage": coverage.table(), **speed.tables()}
    for page in DOCS.glob("*.md"):
        text = page.read_text(encoding="utf-8")
        text = PART.sub(lambda part: f"{part[1]}\n{parts[part[2]]}\n\n{part[4]}", text)
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
