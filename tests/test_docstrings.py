"""`help()` is all that a notebook user sees, so each public docstring has to stand alone."""

import inspect
import re

import griffe
import pytest

import jfft

# These are made by other functions, and their constructors take nothing that a user has.
MADE_ELSEWHERE = (jfft.Plan, jfft.stream.Stream)
LONGEST_SIGNATURE = 600


def members(module):
    """Yield each public function and class, with its path."""
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member):
            yield from members(member)
        elif callable(member):
            yield f"{module.__name__}.{name}", member


def methods(path, cls):
    for name in vars(cls):
        is_public = name == "__call__" or not name.startswith(("_", "tree_"))
        if is_public and inspect.isroutine(method := getattr(cls, name)):
            yield f"{path}.{name}", method


MEMBERS = dict(members(jfft))
del MEMBERS["jfft.signal.windows.get_window"]  # It is a second name for `jfft.signal.get_window`.
CLASSES = {path: member for path, member in MEMBERS.items() if inspect.isclass(member)}
CALLABLES = MEMBERS | {k: v for path, cls in CLASSES.items() for k, v in methods(path, cls)}


def sections(member):
    parsed = griffe.Docstring(inspect.getdoc(member)).parse("google", warnings=False)
    return {section.kind.value: section.value for section in parsed}


def parameters(member):
    names = [] if member in MADE_ELSEWHERE else inspect.signature(member).parameters
    return [name for name in names if name != "self"]


@pytest.mark.parametrize("path", MEMBERS)
def test_reports_the_module_that_users_import_it_from(path):
    assert f"{MEMBERS[path].__module__}.{MEMBERS[path].__qualname__}" == path


@pytest.mark.parametrize("path", CALLABLES)
def test_every_parameter_and_result_is_described(path):
    member = CALLABLES[path]
    found = sections(member)
    described = [entry.name.lstrip("*") for entry in found.get("parameters", [])]
    assert described == parameters(member)
    assert all(len(entry.description.split()) > 1 for entry in found.get("parameters", []))
    if path not in CLASSES and inspect.signature(member).return_annotation not in (None, "None"):
        assert found["returns"][0].description
    assert "examples" in found or path not in MEMBERS


@pytest.mark.parametrize("path", CALLABLES)
def test_sends_the_reader_to_no_other_docstring_for_an_argument(path):
    text = " ".join(inspect.getdoc(CALLABLES[path]).split())
    assert not re.search(r"(are|is) (those|that) of `|not listed|: as (for|in) `", text)


@pytest.mark.parametrize("path", CALLABLES)
def test_the_signature_is_short_and_says_what_it_returns(path):
    signature = inspect.signature(CALLABLES[path])
    assert len(str(signature)) <= LONGEST_SIGNATURE
    # What a plan returns depends on the user's function.
    assert signature.return_annotation != "Any" or path == "jfft.Plan.__call__"


@pytest.mark.parametrize("path", CLASSES)
def test_every_attribute_is_described(path):
    cls = CLASSES[path]
    listed = {entry.name for entry in sections(cls).get("attributes", [])}
    properties = {name: x for name, x in vars(cls).items() if isinstance(x, property)}
    assert [k for k, x in properties.items() if not (k in listed or x.__doc__ or k[0] == "_")] == []
