"""A loop over a typed dict continues over the original keys when a key is added or deleted.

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

To avoid it: Loop over `list(table.keys())` where the loop adds or deletes keys.
"""

from numba.core import cgutils, types

from kshim.core.cures import Override
from kshim.ir.hints import Builder, Value
from kshim.memory import words
from kshim.memory.words import Variable, Word, address_of
from kshim.rules.numba.support.lowerings import Call

ID = "checked-dict-iteration"
GROUP = "conformance"
_DICT, _TABLE, _SIZE, _PLACE = range(4)
"""The words of `NB_DictIter`: the dict, the table and the size that it had, and the next entry."""
_USED, _KEYS = range(2)
"""Those of `NB_Dict`: its size and its table."""
_ROOM, _ENTRIES = 1, 2
"""Of `NB_DictKeys`: a count that only an insertion lowers, and that of the entries, deleted ones too."""
_LIMIT = 2**31
"""Between steps, the iterator's size is a negative note of itself and the table's first room, if both fit."""
_CHANGED = _LIMIT - 1
"""Stands for the size once the dict has changed, since it may later have its first size again."""
_FINISHED = types.intp.maxval
"""This place keeps an iterator at its end, whatever becomes of the dict."""


def _next(call: Call) -> Value:
    builder = call.builder
    iterator = call.context.make_helper(builder, call.signature.args[0], call.args[0])
    state = address_of(builder, iterator.state)
    note, now = Variable(state[_SIZE]), state[_DICT][_USED]
    state[_SIZE] = now
    is_as_noted = (note.now < 0) & (~note.now & (_LIMIT - 1)).equals(now)
    with (~is_as_noted).then(likely=False):
        note.now = _first_or_changed(builder, state, note.now)
    result = call.own()
    state[_SIZE] = note.now
    pair = call.context.make_helper(builder, call.signature.return_type, result)
    with (~Word(builder, cgutils.as_bool_bit(builder, pair.second))).then(likely=False):
        state[_PLACE] = Word(builder, _FINISHED)
    return result


def _first_or_changed(builder: Builder, state: Word, note: Word) -> Word:
    """Prepare for the first step, or for one in a dict that has changed, and give the next note."""
    table, is_noted = state[_DICT][_KEYS], note < 0
    first_room = is_noted.choose(~note // Word(builder, _LIMIT), table[_ROOM])
    with (is_noted & state[_TABLE].equals(table)).then():
        _stop_before_added_keys(builder, state, table[_ENTRIES] - (first_room - table[_ROOM]))
    with (~is_noted).then():
        state[_SIZE] = note
    fits = (note < _CHANGED) & (first_room < _LIMIT)
    return fits.choose(~(first_room * _LIMIT + is_noted.choose(_CHANGED, note)), note)


def _stop_before_added_keys(builder: Builder, state: Word, end: Word) -> None:
    """A trial step finds the next entry. Those from `end` on may have been added."""
    place = state[_PLACE]
    outputs = [cgutils.alloca_once(builder, cgutils.voidptr_t) for _ in range(2)]
    words.call(builder, "numba_dict_iter_next", cgutils.int32_t, state.pointer(), *outputs)
    state[_PLACE] = (state[_PLACE] <= end).choose(place, _FINISHED)


CURES = (
    Override(
        "iternext",
        lambda signature: _next if isinstance(signature.args[0], types.DictIteratorType) else None,
        "lowering",
    ),
)
