"""Programs that are written against a release have to keep working in later ones.

After a deliberate addition, `python -m tests.test_public_names` rewrites the snapshot.
"""

import inspect
from pathlib import Path

import jfft

SNAPSHOT = Path(__file__).with_name("public_names.txt")


def signature_of(function):
    signature = inspect.signature(function)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(signature.replace(parameters=plain, return_annotation=signature.empty))


def described(path, member):
    if inspect.ismodule(member):
        for name in sorted(member.__all__):
            yield from described(f"{path}.{name}", getattr(member, name))
        return
    yield path + (signature_of(member) if callable(member) else "")
    if inspect.isclass(member):
        names = {*vars(member), *inspect.get_annotations(member)}
        for name in sorted(n for n in names if n == "__call__" or not n.startswith("_")):
            yield from described(f"{path}.{name}", getattr(member, name, None))


def test_names_and_signatures_are_those_of_the_snapshot():
    assert list(described("jfft", jfft)) == SNAPSHOT.read_text().splitlines()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in described("jfft", jfft)))
