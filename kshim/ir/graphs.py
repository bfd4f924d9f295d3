"""Graph walks without recursion, since kernels can be deeper than Python's stack."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Edges = Mapping[Node, Iterable[Node]] | Callable[[Node], Iterable[Node]]


def postorder(roots: Iterable[Node], edges: Edges[Node], seen: set[Node] | None = None) -> list[Node]:
    """Every node that the roots reach, themselves included, without those in `seen`, which grows."""
    seen = set() if seen is None else seen
    order = []
    following = edges if callable(edges) else lambda node: edges.get(node, ())
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(following(root)))]
        while stack:
            node, rest = stack[-1]
            for target in rest:
                if target not in seen:
                    seen.add(target)
                    stack.append((target, iter(following(target))))
                    break
            else:
                order.append(node)
                stack.pop()
    return order


def reached(roots: Iterable[Node], edges: Edges[Node]) -> set[Node]:
    """The same nodes, where their order does not matter."""
    return set(postorder(roots, edges))


def reverse(edges: Mapping[Node, Iterable[Node]]) -> dict[Node, list[Node]]:
    turned: dict[Node, list[Node]] = {}
    for node, targets in edges.items():
        for target in targets:
            turned.setdefault(target, []).append(node)
    return turned


def cycles(edges: Mapping[Node, Iterable[Node]]) -> list[list[Node]]:
    """The strongly connected components that hold a cycle."""
    turned = reverse(edges)
    seen: set[Node] = set()
    components = (postorder([node], turned, seen) for node in reversed(postorder(edges, edges)))
    return [one for one in components if len(one) > 1 or (one and one[0] in edges.get(one[0], ()))]
