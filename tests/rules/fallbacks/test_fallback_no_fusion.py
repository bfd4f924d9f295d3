from tests.rules.advice import advice

test_the_advice = advice("numba/fusion_alias__reversed_view", ("parallel=True", 'parallel={"fusion": False}'))
