"""Describe an OpenCL C program's uses of memory, as `choice` needs them."""

from collections.abc import Hashable, Iterator

from kshim.ir.graphs import postorder
from kshim.ir.opencl.accesses import Access, Accesses, holder, is_place
from kshim.ir.opencl.flow import Nesting
from kshim.ir.opencl.lazy import cached_property
from kshim.ir.opencl.tree import VARIABLES, Node, Program
from kshim.ir.opencl.types import CType
from kshim.ir.opencl.uses import assignment, is_addressed
from kshim.rules.drivers.support.narrow_stores.choice import WIDEST, Use
from kshim.rules.drivers.support.volatile import whole_place, whole_type

_UNROLLED_ROUNDS = 16


def uses(program: Program) -> list[Use[Access]]:
    accesses = program.analysis(Accesses).all
    if not any(one.write and _shape(one)[0] for one in accesses) and not any(_initialised(program)):
        return []
    facts = _Facts(program)
    found = [one for one in accesses if one.space != "private" or one.owners & facts.in_memory]
    found += [
        Access(variable, "private", False, variable, frozenset([variable]))
        for variable in _initialised(program)
        if variable in facts.in_memory
    ]
    # The right side of an assignment ends with it, and comes first.
    found.sort(key=lambda one: ((one.write or one.node).last, -(one.write or one.node).index))
    return [facts.use(one) for one in found]


def _initialised(program: Program) -> Iterator[Node]:
    """Private aggregates with narrow parts whose first value is not constant."""
    for node in program.nodes:
        if node.kind == "VAR_DECL" and node.type.is_aggregate and (value := node.initializer):
            names = (program.target(one) for one in program.inside(value) if one.kind == "DECL_REF_EXPR")
            if narrow_parts(node.type) and (any(names) or program.calls_in(value)):
                yield node


def narrow_parts(of: CType) -> int:
    if of.is_volatile:
        return 0
    if of.kind == "CONSTANTARRAY":
        return of.count * narrow_parts(of.element)
    if of.kind == "RECORD":
        return sum(narrow_parts(field) if field else 2 for _, field in of.fields)
    lane = of.element if of.kind == "EXTVECTOR" else of
    return int(lane.size < 4 and of.size < WIDEST)


def _shape(access: Access) -> tuple[int, int]:
    """The narrow parts and the size of what a write stores."""
    node = access.node
    if access.pointer:
        if not node.name.startswith("vstore") or access.pointer.type.pointee.size > 2:
            return 0, 0
        value = node.children[1].type
        lanes = value.count if value.kind == "EXTVECTOR" else 1
        return lanes, lanes * access.pointer.type.pointee.size
    of = node.type if node.kind == "VAR_DECL" else whole_type(node)
    if of.kind == "RECORD" and of.size in (4, 8) and access.write and access.write is not node:
        source = access.write.children[1].inner
        # Such a copy from memory to memory becomes one wide load and store.
        if is_place(source) and source.type.space in ("global", "local", "constant"):
            return 0, of.size
    # A vector of three may be stored as one of two and a scalar.
    return narrow_parts(of) * (1 + (of.kind == "EXTVECTOR" and of.count == 3)), of.size


class _Facts:
    def __init__(self, program: Program) -> None:
        self._program, self._flow = program, Nesting(program)
        repeated = [
            function
            for function in program.functions
            if len(calls := program.uses.get(function, ())) > 1
            or any(call in self._flow.loop for call in calls)
            or not (calls or program.is_kernel(function))
        ]
        self._repeated = set(postorder(repeated, program.callees))

    def use(self, access: Access) -> Use[Access]:
        node, function = access.node, self._program.function_of(access.node)
        parts, size = _shape(access) if access.write else (0, 0)
        is_plain = access.write and not access.pointer and node.kind != "VAR_DECL"
        loop = self._flow.loop.get(node)
        return Use(
            access,
            function,
            self._block(access.write or node),
            access.owners,
            None if access.space == "generic" else access.space,
            bool(access.write),
            parts,
            size,
            self._address(whole_place(node)) if is_plain else None,
            repeats=bool(loop) or function in self._repeated,
            strides=bool(loop and loop.step and self._strides(loop.step, node)),
            in_kernel=function not in self._program.uses,
        )

    def _block(self, node: Node) -> Hashable:
        """Neighbouring statements with no jump, label or compound statement between them."""
        statement = node
        while not statement.parent.kind.endswith("_STMT") or statement.parent.kind == "DECL_STMT":
            statement = statement.parent
        if self._flow.guard.get(node) is not self._flow.guard.get(statement):
            return node
        return self._runs.get(statement, statement)

    @cached_property
    def _runs(self) -> dict[Node, Node]:
        runs: dict[Node, Node] = {}
        for block in (one for one in self._program.nodes if one.kind == "COMPOUND_STMT"):
            first = block
            for statement in block.children:
                is_simple = statement.kind == "DECL_STMT" or not statement.kind.endswith("_STMT")
                first = runs[statement] = first if is_simple else statement
        return runs

    def _is_fixed(self, variable: Node) -> bool:
        """Whether a private scalar or pointer keeps its first value."""
        references = self._program.uses.get(variable, ())
        changes = any(assignment(one) or is_addressed(one) for one in references)
        return not changes and not variable.type.is_volatile

    def _address(self, place: Node) -> tuple[Hashable, int] | None:
        offset, steps = 0, []
        node = place
        while is_place(node) and (inner := holder(node)):
            if node.kind == "MEMBER_REF_EXPR":
                if node.name not in dict(
                    (inner.type.pointee if inner.type.is_pointer else inner.type).fields
                ):
                    return None  # Its offset counts from an anonymous struct or union.
                offset += node.field_offset
            elif node.kind == "ARRAY_SUBSCRIPT_EXPR":
                index: Node | None = node.children[node.children[0].inner is inner].inner
                if index and index.constant is not None:
                    offset, index = offset + index.constant * node.type.size, None
                elif index and index.operator == "+" and index.children[1].constant is not None:
                    offset = offset + index.children[1].constant * node.type.size
                    index = index.children[0].inner
                steps += [(self._spelling(index), node.type.size)] if index else []
            node = inner
            if node.type.is_pointer:
                break
        spellings = [self._spelling(node), *(spelling for spelling, _ in steps)]
        return None if None in spellings else ((spellings[0], *steps), offset)

    def _spelling(self, expression: Node) -> Hashable | None:
        """Equal for expressions whose value is the same throughout one pass of their block."""
        words: list[Hashable] = []
        for node in (one for one in self._program.inside(expression) if not one.is_wrapper):
            variable = self._program.target(node) if node.kind == "DECL_REF_EXPR" else None
            if variable and (variable.kind not in VARIABLES or not self._is_fixed(variable)):
                return None
            if node.kind == "CALL_EXPR" and not node.name.startswith("get_"):
                return None
            if is_place(node) and node.kind != "DECL_REF_EXPR":
                return None
            value = (
                node.type.pointee.size if node.kind == "CSTYLE_CAST_EXPR" and node.type.is_pointer else None
            )
            is_number = node.kind.endswith("_LITERAL") or node.kind == "CXX_UNARY_EXPR"
            if is_number and (value := node.constant) is None:
                return None
            words.append(variable or (node.kind, node.operator, node.name, value, node.type.builtin_name))
        return tuple(words)

    def _strides(self, step: Node, access: Node) -> bool:
        """Whether the loop steps by the size of the launch, and the access goes by its counter."""
        if step.operator != "+=" or step.children[0].inner.kind != "DECL_REF_EXPR":
            return False
        counter, size = self._program.target(step.children[0].inner), step.children[1].inner
        if size.kind == "DECL_REF_EXPR" and (named := self._program.target(size)) and self._is_fixed(named):
            size = (named.initializer or size).inner if named.kind == "VAR_DECL" else size
        if (
            size.kind != "CALL_EXPR"
            or size.name != "get_global_size"
            or access.kind != "ARRAY_SUBSCRIPT_EXPR"
        ):
            return False
        index = access.children[1].inner
        return index.kind == "DECL_REF_EXPR" and self._program.target(index) is counter

    @cached_property
    def in_memory(self) -> set[Node | None]:
        """The private variables that cannot be held in registers, since an address in them varies."""
        accesses = self._program.analysis(Accesses)
        found: set[Node | None] = {None}
        for node in self._program.nodes:
            if node.kind == "ARRAY_SUBSCRIPT_EXPR":
                varies = not self._is_known(node.children[1]) and node.children[0].type.kind != "EXTVECTOR"
                found |= accesses.owners_of(node.children[0]) if varies else set()
            elif node.kind.endswith("_OPERATOR") and node.operator not in ("&", "*") and node.type.is_pointer:
                is_known = node.operator in ("+", "-") and self._is_known(node.children[1])
                if not is_known:
                    found |= accesses.owners_of(node.children[0] if node.operator == "=" else node)
        return found

    def _is_known(self, index: Node) -> bool:
        """Whether it is a constant once short loops are unrolled."""
        for node in self._program.inside(index):
            if node.kind == "CALL_EXPR" or (is_place(node) and node.kind != "DECL_REF_EXPR"):
                return False
            variable = self._program.target(node) if node.kind == "DECL_REF_EXPR" else None
            if variable and node.constant is None and not self._is_short_counter(variable):
                return False
        return True

    def _is_short_counter(self, variable: Node) -> bool:
        loop = variable.parent.parent
        if loop.kind != "FOR_STMT" or len(loop.children) != 4 or loop.parent.kind == "UNEXPOSED_STMT":
            return False
        _, test, step, _ = loop.children
        writes = [write for one in self._program.uses[variable] if (write := assignment(one))]
        if (
            writes != [step]
            or step.operator != "++"
            or test.operator not in ("<", "<=")
            or not variable.initializer
        ):
            return False
        start, end = variable.initializer.constant, test.children[1].constant
        is_tested = self._program.target(test.children[0].inner) is variable
        return is_tested and start is not None and end is not None and end - start <= _UNROLLED_ROUNDS
