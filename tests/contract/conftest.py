"""Gives each test of a contract class the rows that it applies to."""

import pytest

from tests.contract.case import Case


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        conditions = [mark.kwargs["where"] for mark in metafunc.definition.iter_markers("rows")]
        cases = [case for case in metafunc.cls.cases if all(holds(case) for holds in conditions)]
        metafunc.parametrize("case", cases, ids=lambda case: case.id)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Run the tests of one row together, so that they share what it has compiled."""

    def group(item):
        params = item.callspec.params if hasattr(item, "callspec") else {}
        is_row = isinstance(params.get("case"), Case)
        return (params["case"], params.get("path")) if is_row else item

    places = {}
    items.sort(key=lambda item: places.setdefault(group(item), len(places)))
