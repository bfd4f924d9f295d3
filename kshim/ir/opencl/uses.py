"""What an expression does with a variable: assigns it, copies it, or takes its address."""

from dataclasses import dataclass, field

from kshim.ir.opencl.tree import VARIABLES, Node, Program, body, parameters


def assignment(place: Node) -> Node | None:
    """The assignment, `++` or `--` that writes to this expression."""
    outer = place.outer
    parent = outer.parent
    writes = parent.kind == "COMPOUND_ASSIGNMENT_OPERATOR" or parent.operator in ("=", "++", "--")
    return parent if writes and parent.children[0] is outer else None


def is_addressed(place: Node) -> bool:
    """Whether this expression is the operand of `&`."""
    parent = place.outer.parent
    return parent.kind == "UNARY_OPERATOR" and parent.operator == "&"


def is_lane(node: Node) -> bool:
    """Whether this expression picks lanes of a vector, as `v.x` does."""
    return node.kind == "UNEXPOSED_EXPR" and len(node.children) == 1 and not node.is_wrapper


def root(program: Program, place: Node) -> Node | None:
    """The local variable that holds this expression: itself, or a member, element or lane of it."""
    node = place.inner
    while (node.kind in ("MEMBER_REF_EXPR", "ARRAY_SUBSCRIPT_EXPR") and node.children) or is_lane(node):
        node = node.children[0].inner
        if node.type.is_pointer:
            return None
    return program.target(node) if node.kind == "DECL_REF_EXPR" else None


def receiver(program: Program, value: Node) -> Node | None:
    """The variable or parameter that takes this very expression as its value."""
    parent = value.parent
    if parent.kind == "VAR_DECL":
        return parent if parent.initializer is value else None
    if parent.kind == "CALL_EXPR":
        callee = program.target(parent)
        taken = parameters(callee) if callee and body(callee) else []
        position = parent.children.index(value) - 1
        return taken[position] if 0 <= position < len(taken) else None
    if parent.operator in ("=", "|=", "&=", "^=") and parent.children[1] is value:
        left = parent.children[0].inner
        return program.target(left) if left.kind == "DECL_REF_EXPR" else None
    return None


@dataclass
class Uses:
    """The uses of a variable, or of what a pointer points to.

    `places` are the expressions that name it. Each of `holders` is a pointer variable or parameter that
    gets its address, with the expression that hands it over. `escapes` take the address anywhere else.
    """

    places: list[Node] = field(default_factory=list)
    holders: list[tuple[Node, Node]] = field(default_factory=list)
    escapes: list[Node] = field(default_factory=list)


def uses_of(program: Program, variable: Node) -> Uses:
    """For a pointer, these are the uses of what it points to."""
    found = Uses()
    is_pointer = variable.type.is_pointer
    pending = [(reference, is_pointer) for reference in program.uses.get(variable, ())]
    while pending:
        node, is_address = pending.pop()
        outer = node.outer
        parent = outer.parent
        is_first = parent.children[0] is outer
        if parent.kind == "CXX_UNARY_EXPR":
            continue
        if not is_address:
            if is_addressed(node):
                pending.append((parent, True))
            else:
                found.places.append(node)
        elif parent.kind == "ARRAY_SUBSCRIPT_EXPR" or (parent.kind, parent.operator) == (
            "UNARY_OPERATOR",
            "*",
        ):
            pending.append((parent, False))
        elif (parent.kind == "CONDITIONAL_OPERATOR" and not is_first) or parent.operator in ("+", "-"):
            pending += [(parent, True)] if parent.type.is_pointer else []
        elif (holder := receiver(program, outer)) and holder.type.is_pointer:
            found.holders.append((holder, outer))
        elif not (assignment(node) or _only_compares(parent)):
            found.escapes.append(outer)
    found.places.sort(key=lambda place: place.index)
    return found


def _only_compares(node: Node) -> bool:
    tests = ("IF_STMT", "WHILE_STMT", "CONDITIONAL_OPERATOR")
    return node.kind in tests or node.operator in ("==", "!=", "!", "&&", "||", "<", ">", "<=", ">=")


def data_edges(program: Program, nodes: list[Node]) -> dict[Node, list[Node]]:
    """Where values go among `nodes`: from a variable to its reads, up each expression, and into variables."""
    edges: dict[Node, list[Node]] = {}
    for node in nodes:
        if node.kind == "DECL_REF_EXPR" and (variable := program.target(node)) and variable.kind in VARIABLES:
            edges.setdefault(variable, []).append(node)
        parent = node.parent
        is_operand = node.kind.endswith(("_EXPR", "_OPERATOR")) and not parent.kind.endswith("_STMT")
        if is_operand and not (parent.operator == "=" and parent.children[0] is node):
            edges.setdefault(node, []).append(parent)
        if (
            node.children
            and assignment(node.children[0]) is node
            and (held := root(program, node.children[0]))
        ):
            edges.setdefault(node, []).append(held)
    return edges
