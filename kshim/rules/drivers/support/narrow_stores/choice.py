"""Choose the stores to make volatile, from what a reader of either text form has found.

IGC packs neighbouring narrow stores into one struct, and copies such a struct wrongly. It needs a copy if
the packed value meets another at a join, which takes a second access to the same memory, or if two packed
values begin with the same field. So one group of stores in a kernel may merge, if nothing else follows it.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from kshim.ir.graphs import postorder

Site = TypeVar("Site")

WIDEST = 32
"""A store of this many bytes is never merged with another."""


@dataclass(frozen=True, eq=False)
class Use(Generic[Site]):
    """One read or write of memory. Uses are given in the order of the text."""

    site: Site
    function: Hashable
    block: Hashable
    """Equal for uses that always run together."""
    owners: frozenset[Hashable | None]
    """What the address is made from; None if that is not known."""
    space: Hashable | None
    """None for a generic address."""
    writes: bool
    narrow_parts: int = 0
    """How many separate 8- or 16-bit stores it may turn into; 0 if it is volatile."""
    size: int = 0
    address: tuple[Hashable, int] | None = None
    """A base that never changes, and the bytes from there."""
    repeats: bool = False
    """Whether unrolling or inlining can put copies of it side by side."""
    strides: bool = False
    """Whether those copies lie a distance apart that no compiler knows."""
    in_kernel: bool = False

    @property
    def offset(self) -> int:
        return self.address[1] if self.address else 0


def endangered(uses: Sequence[Use[Site]]) -> list[Site]:
    chosen: set[Use[Site]] = set()
    spared: set[Hashable] = set()
    position = {use: at for at, use in enumerate(uses)}
    for group in _groups(uses):
        group.sort(key=position.__getitem__)
        stores = [use for use in group if use.writes]
        if not _can_merge(stores):
            continue
        between = uses[position[stores[0]] : position[stores[-1]] + 1]
        if stores[0].function not in spared and _is_lone(group, stores, between):
            spared.add(stores[0].function)
        else:
            chosen.update(use for use in stores if use.narrow_parts)
    return [use.site for use in uses if use in chosen]


def _groups(uses: Sequence[Use[Site]]) -> Iterable[list[Use[Site]]]:
    """The uses whose addresses a compiler may find to be a known distance apart."""
    unknown = {use.space for use in uses if None in use.owners}
    links: dict[Hashable, list[Hashable]] = {}
    for use in uses:
        keys = [("owner", owner) for owner in use.owners if owner is not None]
        keys += [("any", space) for space in unknown if None in (space, use.space) or space == use.space]
        for key in keys:
            links.setdefault(use, []).append(key)
            links.setdefault(key, []).append(use)
    seen: set[Hashable] = set()
    for use in uses:
        if use.narrow_parts and use not in seen:
            yield [one for one in postorder([use], links, seen) if isinstance(one, Use)]


def _can_merge(stores: list[Use[Site]]) -> bool:
    if any(use.narrow_parts > 1 or (use.repeats and not use.strides) for use in stores):
        return True
    return len(stores) > 1 and (stores[0].address is None or len({use.address for use in stores}) > 1)


def _is_lone(group: list[Use[Site]], stores: list[Use[Site]], between: Sequence[Use[Site]]) -> bool:
    """Whether the stores make one packed value at most, and are the last to touch their memory."""
    first = stores[0]
    if not first.in_kernel or any(use.repeats or use.function != first.function for use in group):
        return False
    if group[group.index(first) :] != stores or any(use.block != first.block for use in stores):
        return False
    if any(not use.narrow_parts for use in stores):
        return False
    if sum(use.narrow_parts for use in stores) < 4:
        return True
    addresses = sorted((use.address[1], use.size) for use in stores if use.address)
    is_one_run = (
        len(addresses) == len(stores) and len({use.address and use.address[0] for use in stores}) == 1
    )
    is_word = is_one_run and addresses[-1][0] + addresses[-1][1] - addresses[0][0] == 4
    is_whole = is_word or (len(stores) == 1 and first.size == 4)
    return is_whole and sum(use.size for use in stores) == 4 and list(between) == stores
