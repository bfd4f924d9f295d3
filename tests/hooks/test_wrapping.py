"""`around` makes a patch of one plain function."""

from kshim.rules.wrapping import around


def scaled(self, number, offset=1, *, original, factor):
    return original(self, number) * factor + offset


def test_the_parameters_to_check_are_the_wrappers_own_unless_given():
    assert around("host:Class.method", scaled, factor=2).params == ("self", "number", "offset")
    assert around("host:Class.method", scaled, ("self",), factor=2).params == ("self",)
    assert around("host:Class.method", scaled, None, factor=2).params is None


def test_each_wrapper_is_a_method_with_an_original_of_its_own():
    wrap = around("host:Class.method", scaled, factor=10).wrap

    class Class:
        same = wrap(lambda self, number: number)
        negated = wrap(lambda self, number: -number)

    assert (Class().same(2), Class().negated(2, offset=5)) == (21, -15)
