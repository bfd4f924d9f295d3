"""A note goes wherever its object goes, and no further."""

import copy
import gc
import pickle
import weakref

import pytest

from kshim.ir.notes import Note

COLOUR = Note[object]("colour")


class Owner:
    pass


def test_a_note_is_copied_and_pickled_with_its_object():
    owner = Owner()
    COLOUR[owner] = "red"
    assert COLOUR[copy.copy(owner)] == COLOUR[pickle.loads(pickle.dumps(owner))] == "red"
    assert COLOUR.pop(owner) == "red" and owner not in COLOUR


def test_a_note_that_refers_to_its_object_does_not_keep_it_alive():
    owner = Owner()
    COLOUR[owner] = [owner]
    watch = weakref.ref(owner)
    del owner
    gc.collect()
    assert watch() is None


def test_a_note_is_made_once_even_if_it_is_empty():
    owner = Owner()
    assert COLOUR.ensure(owner, list) is COLOUR.ensure(owner, list)


def test_an_object_without_attributes_has_no_note():
    assert len not in COLOUR and COLOUR.get(None) is None


@pytest.mark.host("numba")
def test_a_note_on_an_expression_of_numba_ir():
    from numba.core import ir

    expression = ir.Expr.null(ir.unknown_loc)
    assert expression not in COLOUR
    COLOUR[expression] = "red"
    assert COLOUR[copy.deepcopy(expression)] == "red"
