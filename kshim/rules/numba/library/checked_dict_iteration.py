"""A loop over a typed dict goes on when a key is added or deleted.

Numba notices the change, but takes it for the end of the dict. In the interpreter, a loop over a typed dict
visits the keys that it had at the start.

Before::

    for key in table:
        del table[key]      # deletes the first key, and the loop ends

After::

    for key in table:
        del table[key]      # deletes every key

Keys that were deleted are passed over, and the loop ends before those that were added. Once added keys have
made the table move, old and new cannot be told apart, and the loop ends as Numba's does. It does not raise as
a loop over Python's own dict does, since a loop that makes its one change and has no more to do is right.
"""

from typing import Any

from numba.core import cgutils, types

from kshim.memory import words
from kshim.memory.words import Word, address_of
from kshim.rules.numba.support.lowerings import Call

_DICT, _TABLE, _SIZE, _PLACE = range(4)
"""The words of `NB_DictIter`: the dict, the table and the size that it had, and the next entry."""
_USED, _KEYS = range(2)
"""Those of `NB_Dict`: its size and its table."""
_ROOM, _ENTRIES = 1, 2
"""Of `NB_DictKeys`: a count that only an insertion lowers, and that of the entries, deleted ones too."""
_LIMIT = 2**31
"""Between steps, the iterator's size also holds the room that the table had at first, if both are smaller."""
_CHANGED = _LIMIT - 1
"""Stands for the size once the dict has changed, since it may later have its first size again."""
_FINISHED = types.intp.maxval
"""This place keeps an iterator at its end, whatever becomes of the dict."""


def _next(call: Call) -> Any:
    builder = call.builder
    iterator = call.context.make_helper(builder, call.signature.args[0], call.args[0])
    state = address_of(builder, iterator.state)
    table, now = state[_DICT][_KEYS], state[_DICT][_USED]
    is_noted, note = state[_SIZE] < 0, ~state[_SIZE]
    size = is_noted.choose(note & (_LIMIT - 1), state[_SIZE])
    first_room = is_noted.choose(note // Word(builder, _LIMIT), table[_ROOM])
    has_changed = is_noted & size.differs(now) & state[_TABLE].equals(table)
    state[_SIZE] = has_changed.choose(now, size)
    with has_changed.then(likely=False):
        _stop_before_added_keys(builder, state, table[_ENTRIES] - (first_room - table[_ROOM]))
    result = call.own()
    size = has_changed.choose(_CHANGED, size)
    can_note = ((size < _CHANGED) | is_noted) & (first_room < _LIMIT)
    state[_SIZE] = can_note.choose(~(first_room * _LIMIT + size), size)
    pair = call.context.make_helper(builder, call.signature.return_type, result)
    state[_PLACE] = Word(builder, cgutils.as_bool_bit(builder, pair.second)).choose(state[_PLACE], _FINISHED)
    return result


def _stop_before_added_keys(builder: Any, state: Word, end: Word) -> None:
    """A trial step finds the next entry. Those from `end` on may have been added."""
    place = state[_PLACE]
    outputs = [cgutils.alloca_once(builder, cgutils.voidptr_t) for _ in range(2)]
    words.call(builder, "numba_dict_iter_next", cgutils.int32_t, state.pointer(), *outputs)
    state[_PLACE] = (state[_PLACE] <= end).choose(place, _FINISHED)


LOWERINGS = {
    "iternext": lambda signature: _next if isinstance(signature.args[0], types.DictIteratorType) else None
}
