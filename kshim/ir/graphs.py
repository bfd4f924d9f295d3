"""Graph walks without recursion, since kernels can be deeper than Python's stack."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def postorder(
    roots: Iterable[Node], edges: Mapping[Node, Iterable[Node]], seen: set[Node] | None = None
) -> list[Node]:
    """Every node that the roots reach, themselves included, without those in `seen`, which grows."""
    seen = set() if seen is None else seen
    order = []
    for root in roots:
        if root in seen:
            continue
        seen.add(root)
        stack = [(root, iter(edges.get(root, ())))]
        while stack:
            node, rest = stack[-1]
            for target in rest:
                if target not in seen:
                    seen.add(target)
                    stack.append((target, iter(edges.get(target, ()))))
                    break
            else:
                order.append(node)
                stack.pop()
    return order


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
