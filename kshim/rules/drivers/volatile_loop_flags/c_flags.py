"""Find the flags of an OpenCL C program by data flow."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from kshim.ir.opencl.flow import Loop, Nesting, Reads
from kshim.ir.opencl.lazy import cached_property
from kshim.ir.opencl.tree import LOOPS, VARIABLES, Node, Program
from kshim.ir.opencl.uses import assignment, receiver, uses_of
from kshim.ir.source import SourceError

CHAIN_LIMIT = 100

_TRUTHS = ("==", "!=", "<", ">", "<=", ">=", "!", "&&", "||")
_BITS = ("&", "|", "^", "~", ",", "=")
_CHOOSERS = ("select", "any", "all")


@dataclass
class _History:
    """What one function does to a variable. What a callee does through a pointer counts at the call.

    `sets` says of each write whether it has a condition of its own. `searches` are the calls in which a
    callee's loop sets it.
    """

    sets: list[tuple[Node, bool]] = field(default_factory=list)
    searches: list[Node] = field(default_factory=list)
    tests: list[Node] = field(default_factory=list)
    is_index: bool = False
    is_flag: bool = False


class Flags:
    def __init__(self, program: Program) -> None:
        self.program, self.flow = program, Nesting(program)
        self._histories: dict[Node, _History] = {}
        self._tested_results: dict[Node, bool] = {}
        self._links = 0

    @cached_property
    def variables(self) -> list[Node]:
        """The flags, volatile already or not."""
        looping = {self.flow.function[node] for node in self.flow.loop}
        return [
            node
            for node in (self.program.uses if looping else ())
            if node.kind in VARIABLES
            and (of := node.type).is_integer
            and of.is_private
            and not node.name.startswith("kshim_")
            and self._history(node).is_flag
        ]

    def helpers(self) -> list[Node]:
        """The functions whose result is a flag: they return from inside a loop, and a caller tests it."""
        returns = (node for node in self.flow.loop if node.kind == "RETURN_STMT" and node.children)
        functions = dict.fromkeys(self.flow.function[node] for node in returns)
        return [one for one in functions if one.result_type.is_integer and self._is_result_tested(one)]

    def searches(self, flag: Node) -> list[Node]:
        """The loop statements that set a flag, in helpers too; or all the loops of one of `helpers`."""
        if flag.kind not in VARIABLES:
            return [node for node in self.program.inside(flag) if node.kind in LOOPS]
        found, reached = [], [flag]
        for variable in reached if self._history(flag).is_flag and not flag.type.is_volatile else ():
            loops = self._loops_that_set(self._history(variable))
            found += [loop.statement for loop in loops if loop.statement and not loop.contains(variable)]
            reached += [one for one, _ in uses_of(self.program, variable).holders if one not in reached]
        return found

    @contextmanager
    def _following(self, link: Node) -> Iterator[None]:
        self._links += 1
        if self._links > CHAIN_LIMIT:
            file, line = self.program.position(link)
            cause = f"a value passes through more than the limit of {CHAIN_LIMIT} helpers and copies"
            raise SourceError(cause, line, file or None)
        yield
        self._links -= 1

    def _history(self, variable: Node) -> _History:
        if variable not in self._histories:
            # Stored first, so that a variable which is copied back into itself ends the search.
            self._histories[variable] = history = _History()
            with self._following(variable):
                self._fill(history, variable)
            history.tests.sort(key=lambda node: node.index)
            history.is_flag = history.is_flag or self._is_flag(variable, history)
        return self._histories[variable]

    def _fill(self, history: _History, variable: Node) -> None:
        uses = uses_of(self.program, variable)
        history.is_index = any(map(_is_index, uses.places))
        for place in uses.places:
            write = assignment(place)
            if write:
                history.sets.append((write, len(write.children) > 1 and self._is_choice(write.children[1])))
            if test := self._test(write or place):
                history.tests.append(test)
        for holder, handover in uses.holders:
            other = self._history(holder)
            history.is_flag |= other.is_flag
            if self.flow.function[holder] is self.flow.function[variable]:
                history.sets += other.sets
                history.searches += other.searches
                history.tests += other.tests
                continue
            history.tests += [handover] if other.tests else []
            if other.sets:
                history.sets.append(
                    (handover, any(own or node in self.flow.guard for node, own in other.sets))
                )
            if other.searches or any(self._loops_that_set(other)):
                history.searches.append(handover)

    def _is_choice(self, value: Node) -> bool:
        """Whether a value is itself the outcome of a condition, as in `found |= a[k] == v`."""
        node = value.inner
        if node.kind == "CSTYLE_CAST_EXPR" or node.operator in ("&", "|"):
            return any(self._is_choice(child) for child in node.children[-2:])
        if node.kind == "CALL_EXPR":
            return node.name in _CHOOSERS or node.type.kind == "BOOL"
        return node.kind == "CONDITIONAL_OPERATOR" or node.operator in _TRUTHS

    def _test(self, read: Node) -> Node | None:
        """The condition that a value decides, or the copy of it that goes on to decide one."""
        node, is_copy, found = read, True, None
        while True:
            parent = node.parent
            if node in self.flow.conditions:
                found = node
                if self.flow.conditions[node] or parent.kind.endswith("_STMT"):
                    return node
            elif is_copy and not found and (copy := receiver(self.program, node)):
                found = node if copy.type.is_integer and self._history(copy).tests else None
            if (
                parent.kind == "RETURN_STMT"
                and is_copy
                and self._is_result_tested(self.flow.function[parent])
            ):
                return node
            if parent.operator in ("&&", "||") or (parent.kind == "CALL_EXPR" and parent.name in _CHOOSERS):
                found = found or node
            is_plain = (
                parent.is_wrapper or parent.kind == "CSTYLE_CAST_EXPR" or parent.operator in _TRUTHS + _BITS
            )
            is_operator = parent.kind.endswith("_OPERATOR") and not parent.type.is_pointer
            if not (is_plain or is_operator):
                return found
            node, is_copy = parent, is_copy and (is_plain or parent.kind == "CONDITIONAL_OPERATOR")

    def _is_result_tested(self, function: Node) -> bool:
        if function not in self._tested_results:
            self._tested_results[function] = False
            calls = [reference.outer.parent for reference in self.program.uses.get(function, ())]
            # With no caller here, it may have one in a program that this one is linked with.
            with self._following(function):
                self._tested_results[function] = not calls or any(map(self._test, calls))
        return self._tested_results[function]

    def _loops_that_set(self, history: _History) -> list[Loop]:
        """The loops that set the variable under a condition."""
        found: dict[Loop, None] = {}
        for node, is_choice in history.sets:
            loop = self.flow.loop.get(node)
            while loop:
                if is_choice or self.flow.is_conditional(node, loop):
                    found[loop] = None
                loop = loop.parent
        return list(found)

    def _is_flag(self, variable: Node, history: _History) -> bool:
        loops = [loop for loop in self._loops_that_set(history) if not loop.contains(variable)]
        if not history.tests or not (loops or history.searches):
            return False
        tests = Reads(history.tests, [node for node, _ in history.sets if self._overwrites(node)])
        ranges = [(call.index, call.index, self.flow.loop.get(call)) for call in history.searches]
        for first, last, outer in [*ranges, *((loop.first, loop.last, loop.parent) for loop in loops)]:
            if tests.can_see(last):
                return True
            # A later pass of an outer loop comes after too, unless it declares the variable anew.
            while outer and not outer.contains(variable):
                if tests.can_see(outer.first, before=first):
                    return True
                outer = outer.parent
        ended = {self.flow.conditions.get(test) for test in history.tests}
        # A search steps its counter under a condition and tests it too, but a volatile one brings the bug on.
        steps = (node for node, is_choice in history.sets if not is_choice and self._is_step(node))
        counted = {
            self.flow.loop.get(node) for node in steps if history.is_index or not self._is_guarded(node)
        }
        return any(loop in ended and loop not in counted for loop in loops)

    def _overwrites(self, write: Node) -> bool:
        """Whether a write is an assignment whose value does not depend on the old one."""
        if write.operator != "=":
            return False
        own = self.program.target(write.children[0].inner)
        value = self.program.inside(write.children[1])
        return not any(
            one.kind == "DECL_REF_EXPR" and own and self.program.target(one) is own for one in value
        )

    def _is_step(self, write: Node) -> bool:
        return write.operator not in ("", "|=", "&=") and not self._overwrites(write)

    def _is_guarded(self, write: Node) -> bool:
        loop, guard = self.flow.loop.get(write), self.flow.guard.get(write)
        return bool(loop and guard and loop.contains(guard))


def _is_index(read: Node) -> bool:
    while read.parent.is_wrapper or read.parent.operator in ("+", "-", "*", "++", "--"):
        read = read.parent
    return read.parent.kind == "ARRAY_SUBSCRIPT_EXPR"
