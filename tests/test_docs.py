"""Each page's examples run as one script, its links lead somewhere, and its tables are current."""

import re
from pathlib import Path

import pytest

from docs.tools import coverage, speed
from docs.tools.pages import PART

pytestmark = pytest.mark.optimised

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def _strict_promotion():
    """Examples are written for JAX's default settings."""


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page):
    exec(compile("\n".join(examples(page)), page.name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def generated_parts():
    return {part[2]: part[3].strip() for page in PAGES for part in PART.finditer(page.read_text())}


def test_the_pages_show_every_table_of_the_stored_runs():
    shown = generated_parts()
    del shown["coverage"]
    assert shown == speed.tables(), "Run `make pages`."


def test_the_table_of_names_has_each_public_name_under_its_module():
    # The origin of a name is not compared, since it depends on the other library's version.
    def names(table):
        rows = [line.split(" | ") for line in table.splitlines()[2:]]
        return {(module, name) for module, _, cell in rows for name in re.findall(r"\w+", cell)}

    assert names(generated_parts()["coverage"]) == names(coverage.table()), "Run `make pages`."
