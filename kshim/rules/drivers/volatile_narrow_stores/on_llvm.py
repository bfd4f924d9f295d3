"""The rule on LLVM IR. It runs last, so that it sees the stores that the host's optimiser made."""

from kshim.core.cures import Rewrite
from kshim.rules.drivers.support.narrow_stores.llvm_rewrite import rewrite

CURES = (Rewrite(lambda text, _: rewrite(text, "volatile-narrow-stores"), stage="last"),)
