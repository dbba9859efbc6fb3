"""Count the launches and the memory traffic in the text of a program that XLA has compiled.

A launch is a fusion, a custom call, an FFT, a copy or a collective, and its traffic is the bytes
that it reads and writes. Caches are ignored, and a library's FFT is one launch and one pass. A
loop's body counts once for each step. A conditional counts as its branch with the least traffic,
which in jfft is the one for finite data.
"""

import dataclasses
import math
import re
from typing import NamedTuple

# These only name memory, and launch nothing.
_FREE = {
    *("parameter", "constant", "tuple", "get-tuple-element"),
    *("bitcast", "after-all", "opt-barrier", "add-dependency"),
}
# These read only as much of their first operand as they return.
_SLICES = {"slice", "dynamic-slice", "gather"}
# These write into their first operand in place. The number is the position of what they write.
_UPDATES = {"dynamic-update-slice": 1, "scatter": 2}

_HEADER = re.compile(r"(ENTRY )?%(\S+) \(.*\{$")
_INSTRUCTION = re.compile(r"\s+(ROOT )?%(\S+) = (.*?) ([a-z][\w-]*)\((.*?)\)(, [a-z_]+=.*)?$")
_ARRAY = re.compile(r"\b(?:pred|[a-z]+?(\d+)\w*)\[([\d,]*)\]")
_NAME = r"%([\w.-]+)"

# The envelope follower's loop runs until it settles, which usually takes about this many steps.
_NEWTON_STEPS = 10


class Counts(NamedTuple):
    launches: int
    bytes_moved: int


@dataclasses.dataclass(frozen=True)
class _Instruction:
    name: str
    kind: str
    sizes: tuple[int, ...]  # The bytes of each array in the result.
    arguments: str
    attributes: str
    is_root: bool

    @property
    def size(self) -> int:
        return sum(self.sizes)

    @property
    def operands(self) -> list[str]:
        return re.findall(_NAME, self.arguments)

    def callees(self, attribute: str) -> list[str]:
        """Return the computations that the attributes which match this pattern name."""
        values = re.findall(rf", (?:{attribute})=(\{{.*?\}}|[^,]+)", self.attributes)
        return re.findall(_NAME, " ".join(values))


_Computation = dict[str, _Instruction]
_Module = dict[str, _Computation]


def count(text: str) -> Counts:
    """Count what one call of the program does on each device."""
    module = _parse(text)
    return _count_computation(module, module["ENTRY"])


def _parse(text: str) -> _Module:
    module: _Module = {}
    for line in text.splitlines():
        if header := _HEADER.match(line):
            computation = module["ENTRY" if header[1] else header[2]] = {}
        elif found := _INSTRUCTION.match(line):
            root, name, shape, kind, arguments, attributes = found.groups("")
            sizes = tuple(_bytes_in(*array) for array in _ARRAY.findall(shape))
            computation[name] = _Instruction(name, kind, sizes, arguments, attributes, bool(root))
        elif re.match(r"\s+(ROOT )?%", line):
            raise ValueError(f"This instruction cannot be read: {line}")
    return module


def _bytes_in(bits: str, lengths: str) -> int:
    return int(bits or 8) // 8 * math.prod(int(n) for n in lengths.split(",") if n)


def _count_computation(module: _Module, computation: _Computation) -> Counts:
    counts = [_count_instruction(module, computation, each) for each in computation.values()]
    return Counts(sum(each.launches for each in counts), sum(each.bytes_moved for each in counts))


def _count_instruction(module: _Module, scope: _Computation, instruction: _Instruction) -> Counts:
    def within(attribute: str) -> list[Counts]:
        return [_count_computation(module, module[name]) for name in instruction.callees(attribute)]

    if instruction.kind in _FREE or instruction.kind.endswith("-done"):
        return Counts(0, 0)
    # An asynchronous instruction counts where it starts.
    kind = instruction.kind.removesuffix("-start")
    if kind == "while":
        (body,), steps = within("body"), _steps(module, instruction)
        return Counts(steps * body.launches, steps * body.bytes_moved)
    if kind == "conditional":
        branches = within("true_computation|false_computation|branch_computations")
        return min(branches, key=lambda branch: (branch.bytes_moved, branch.launches))
    if kind in ("call", "async"):
        return within("to_apply|calls")[0]
    if kind == "fusion":
        return Counts(1, _moved_by_fusion(module[instruction.callees("calls")[0]]))
    if kind in _UPDATES:
        return Counts(1, 2 * scope[instruction.operands[_UPDATES[kind]]].size)
    written = _result_size(scope, instruction)
    read = written if kind in _SLICES else sum(scope[name].size for name in instruction.operands)
    return Counts(1, read + written)


def _steps(module: _Module, loop: _Instruction) -> int:
    """Take XLA's count of the steps, or else the bound that the loop's condition compares with."""
    if known := re.search(r'known_trip_count":\{"n":"(\d+)"', loop.attributes):
        return int(known[1])
    if "newton/while" in loop.attributes:
        return _NEWTON_STEPS
    condition = module[loop.callees("condition")[0]].values()
    constants = [each.arguments for each in condition if each.kind == "constant"]
    if bounds := [int(value) for value in constants if value.isdigit()]:
        return max(bounds)
    raise ValueError(f"The number of steps of {loop.name} depends on the data.")


def _result_size(scope: _Computation, instruction: _Instruction) -> int:
    if instruction.kind.endswith("-start"):  # Its own shape lists its operands too.
        return next(each.size for each in scope.values() if instruction.name in each.operands)
    if "__cublas" in instruction.attributes:  # Its second result is a workspace.
        return instruction.sizes[0]
    return instruction.size


def _moved_by_fusion(body: _Computation) -> int:
    """A fusion keeps its intermediate values in registers, and reads each input at most once."""
    users: dict[str, list[_Instruction]] = {name: [] for name in body}
    for instruction in body.values():
        for name in set(instruction.operands):
            users[name].append(instruction)

    def read_by(user: _Instruction, value: _Instruction) -> int:
        if user.kind == "bitcast":
            return read(user)
        if user.operands[0] == value.name and user.kind in _SLICES:
            return user.size
        return 0 if user.operands[0] == value.name and user.kind in _UPDATES else value.size

    def read(value: _Instruction) -> int:
        return min(value.size, sum(read_by(user, value) for user in users[value.name]))

    def written(value: _Instruction) -> int:
        if value.kind in ("tuple", "bitcast"):
            return sum(written(body[name]) for name in value.operands)
        if value.kind in _UPDATES:
            return body[value.operands[_UPDATES[value.kind]]].size
        return value.size

    (root,) = (each for each in body.values() if each.is_root)
    return written(root) + sum(read(each) for each in body.values() if each.kind == "parameter")
