from tests.rules.advice import advice

test_the_advice = advice("pyopencl/strided_then_tree__extremes", (".build()", '.build(["-cl-opt-disable"])'))
