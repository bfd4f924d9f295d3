"""Every built-in rule: its id, and the module that holds its cures for each host or text form.

The order is that in which rules act. Of two that wrap one function, the earlier is nearer to the host's own
code: it sees the call last and the result first. Passes are ordered in the same way: the earlier runs
nearer to Numba's own pass. Rewrites of one text run from first to last.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Entry:
    """Modules are named from `kshim.rules`. The docstrings of `described_in` are what `explain` prints."""

    modules: Mapping[str, str]
    described_in: tuple[str, ...]
    summary: str = ""
    """Only for a rule that is described once for each host."""
    functions: tuple[str, ...] = ()
    """Only for a library rule: the names of the functions whose compilation loads its module."""
    passes_in: str = ""
    """Only for a library rule that has a `Pass` too: its module, which is loaded with the other rules."""
    depends_on_release: bool = False
    """Whether Numba's release alone decides the bug, and not threads, LLVM, files or Python's bytecode."""


def _host(module: str, host: str = "") -> Entry:
    """A rule for one host, which its folder names."""
    return Entry({host or module.partition(".")[0].replace("_", "-"): module}, (module,))


def _by_release(module: str) -> Entry:
    """A rule for a fault in Numba's Python source, which `doctor` may look up in the recorded matrix."""
    return replace(_host(module), depends_on_release=True)


def _library(module: str, functions: str) -> Entry:
    """A rule that takes over functions of Numba's library, as `numba/support/overloads.py` describes."""
    return replace(_by_release(f"numba.library.{module}"), functions=tuple(functions.split()))


def _hosts(summary: str, *modules: str) -> Entry:
    """One id for the same fault in several hosts."""
    return Entry({k: v for module in modules for k, v in _host(module).modules.items()}, modules, summary)


def _folder(package: str, *parts: str) -> Entry:
    """A rule with a file `on_PART.py` for each host or form."""
    return Entry({part: f"{package}.on_{part.replace('-', '_')}" for part in parts}, (package,))


RULES = {
    # Numba: the front end
    "keep-pruned-values": _host("numba.language.keep_pruned_values"),
    "ordered-nonlocals": _host("numba.language.ordered_nonlocals"),
    "safe-list-to-array": _host("numba.language.safe_list_to_array"),
    "counted-yields": _host("numba.language.counted_yields"),
    "shared-iterators": _host("numba.language.shared_iterators"),
    "keyword-only-arguments": _by_release("numba.language.keyword_only_arguments"),
    "signed-int-differences": _by_release("numba.language.signed_int_differences"),
    "fractional-powers": _by_release("numba.language.fractional_powers"),
    "object-identity": _by_release("numba.language.object_identity"),
    "negated-nan": _by_release("numba.language.negated_nan"),
    "reflected-tuple-members": _by_release("numba.language.reflected_tuple_members"),
    "bound-inner-arguments": _by_release("numba.language.bound_inner_arguments"),
    "compared-with-strings": _by_release("numba.language.compared_with_strings"),
    "live-default-arrays": _by_release("numba.language.live_default_arrays"),
    "kept-constant-arrays": _by_release("numba.language.kept_constant_arrays"),
    "own-function-results": _by_release("numba.language.own_function_results"),
    "declared-function-results": _by_release("numba.language.declared_function_results"),
    "distinct-defaults": _by_release("numba.language.distinct_defaults"),
    "keep-random-draws": _by_release("numba.language.keep_random_draws"),
    "keep-guarded-steps": _by_release("numba.language.keep_guarded_steps"),
    "widened-lists": _by_release("numba.language.widened_lists"),
    "unrolled-exits": _by_release("numba.language.unrolled_exits"),
    "unrolled-subscripts": _by_release("numba.language.unrolled_subscripts"),
    "quoted-captured-strings": _by_release("numba.language.quoted_captured_strings"),
    "empty-comprehensions": _by_release("numba.language.empty_comprehensions"),
    "lasting-dict-iterators": _by_release("numba.language.lasting_dict_iterators"),
    "fresh-stored-containers": _by_release("numba.language.fresh_stored_containers"),
    "kept-python-containers": _by_release("numba.language.kept_python_containers"),
    "unsigned-merges": _by_release("numba.language.unsigned_merges"),
    "distinct-error-arguments": _by_release("numba.language.distinct_error_arguments"),
    "linked-recursion": _by_release("numba.language.linked_recursion"),
    "exact-stencils": _by_release("numba.language.exact_stencils"),
    "checked-objmode-arrays": _by_release("numba.language.checked_objmode_arrays"),
    "reflected-jitclass-comparisons": _by_release("numba.language.reflected_jitclass_comparisons"),
    "constructed-jitclasses": _by_release("numba.language.constructed_jitclasses"),
    "exact-identity-tests": _by_release("numba.language.exact_identity_tests"),
    "raise-from-function-values": _by_release("numba.language.raise_from_function_values"),
    "kept-nan-tests": _by_release("numba.language.kept_nan_tests"),
    "convert-to-bool": _host("numba.language.convert_to_bool"),
    "balanced-try-blocks": _host("numba.language.balanced_try_blocks"),
    "exact-try-start": _by_release("numba.language.exact_try_start"),
    "guarded-inlined-code": _by_release("numba.language.guarded_inlined_code"),
    "counted-boxes": _host("numba.language.counted_boxes"),
    "complete-cache-entries": _by_release("numba.language.complete_cache_entries"),
    "started-cached-threads": _by_release("numba.language.started_cached_threads"),
    "matched-gufunc-caches": _by_release("numba.language.matched_gufunc_caches"),
    "fresh-cached-code": _host("numba.language.fresh_cached_code"),
    # Numba: library functions
    "whole-slice-bounds": _by_release("numba.library.whole_slice_bounds"),
    "numpy-advanced-indexing": _library("numpy_advanced_indexing", "getitem setitem"),
    "propagate-nan": _library("propagate_nan", "median norm max amax min amin"),
    "numpy-clip": _library("numpy_clip", "clip"),
    "promoted-clip": _library("promoted_clip", "clip"),
    "converted-fill-values": _library("converted_fill_values", "full"),
    "builtin-dtypes": _library("builtin_dtypes", "full identity"),
    "equal-float-keys": _library("equal_float_keys", "new_dict"),
    "constant-histogram": _library("constant_histogram", "histogram"),
    "isclose-in-any-shape": _library("isclose_in_any_shape", "isclose"),
    "infinite-values": _library("infinite_values", "norm _cross arange"),
    "untrimmed-polyint": _library("untrimmed_polyint", "polyint"),
    "stable-key-sort": _library("stable_key_sort", "run_quicksort"),
    "integers-as-floats": _library("integers_as_floats", "average roots _isclose_item _allclose_scalars"),
    "exact-ufunc-loops": _by_release("numba.library.exact_ufunc_loops"),
    "common-time-units": _by_release("numba.library.common_time_units"),
    "cleared-list-slots": _by_release("numba.library.cleared_list_slots"),
    "values-as-text": replace(
        _library("values_as_text", "repr str unicode_repr"), passes_in="numba.support.raised_texts"
    ),
    "math-domain-errors": _library("math_domain_errors", "sqrt log log2 log10 log1p asin acos acosh atanh"),
    "sets-with-free-slots": _by_release("numba.library.sets_with_free_slots"),
    "optional-equals-none": _library("optional_equals_none", "eq ne"),
    "average-along-axis": _library("average_along_axis", "average"),
    "promoted-kron": _library("promoted_kron", "kron"),
    "nan-sorts-last": _library("nan_sorts_last", "unique _less_than _less_than_or_equal"),
    "unequal-optional-strings": _library("unequal_optional_strings", "ne"),
    "exact-integer-powers": _library("exact_integer_powers", "pow ipow"),
    "exact-large-integers": _library(
        "exact_large_integers", "round around floor ceil trunc arange _median_inner"
    ),
    "exact-string-splits": _library(
        "exact_string_splits", "unicode_split unicode_rsplit split rsplit partition rpartition replace"
    ),
    "equal-string-hashes": _library("equal_string_hashes", "__hash__ unicode_isascii chr"),
    "nat-sorts-last": _by_release("numba.library.nat_sorts_last"),
    "norm-of-any-stride": _library("norm_of_any_stride", "_oneD_norm_2"),
    "wide-running-totals": _library("wide_running_totals", "cumsum cumprod"),
    "converted-sum-items": _library("converted_sum_items", "sum array.sum"),
    "exact-list-slices": _library("exact_list_slices", "setitem"),
    "exact-list-comparisons": _library(
        "exact_list_comparisons", "eq ne lt le gt ge contains impl_count impl_index impl_remove"
    ),
    "exact-set-members": _library("exact_set_members", "contains"),
    "checked-dict-iteration": _library("checked_dict_iteration", "iternext"),
    "copies-and-views": _by_release("numba.library.copies_and_views"),
    "copied-results": _library("copied_results", "resize nan_to_num"),
    "empty-diagonal-values": _library("empty_diagonal_values", "_fill_diagonal"),
    "nditer-in-memory-order": _by_release("numba.library.nditer_in_memory_order"),
    "numpy-binomial": _library("numpy_binomial", "random_binomial_btpe"),
    "long-float32-sums": _library("long_float32_sums", "sum array.sum mean nansum"),
    "shuffled-records": _library("shuffled_records", "shuffle"),
    "sized-bytes": _by_release("numba.library.sized_bytes"),
    "boolean-character-tests": _library("boolean_character_tests", "_Py_ISALPHA _Py_ISALNUM _Py_ISUPPER"),
    "optional-identity": _by_release("numba.library.optional_identity"),
    "exact-ufunc-reduce": _library("exact_ufunc_reduce", "ol_reduce"),
    "promoted-reduce": _library("promoted_reduce", "ol_reduce"),
    "exact-integer-text": _library("exact_integer_text", "integer_str"),
    "exact-histogram-bins": _library("exact_histogram_bins", "histogram"),
    "numpy-lstsq-cutoff": _library("numpy_lstsq_cutoff", "lstsq"),
    "centred-vonmises": _library("centred_vonmises", "vonmises"),
    "container-attributes": _library("container_attributes", "hasattr"),
    "frombuffer-offset": _library("frombuffer_offset", "frombuffer"),
    "wide-vector-sums": _by_release("numba.library.wide_vector_sums"),
    "negative-flat-index": _by_release("numba.library.negative_flat_index"),
    "ordered-ufunc-loops": _host("numba.library.ordered_ufunc_loops"),
    # Numba: operators, subscripts and items of arrays
    "raise-from-ufuncs": _host("numba.arrays.raise_from_ufuncs"),
    "checked-output-shapes": _host("numba.arrays.checked_output_shapes"),
    "stop-failed-assignments": _host("numba.arrays.stop_failed_assignments"),
    "checked-mask-lengths": _host("numba.arrays.checked_mask_lengths"),
    "checked-index-ranges": _host("numba.arrays.checked_index_ranges"),
    "boolean-subexpressions": _host("numba.arrays.boolean_subexpressions"),
    "whole-string-items": _host("numba.arrays.whole_string_items"),
    "broadcast-record-fields": _by_release("numba.arrays.broadcast_record_fields"),
    "live-records": _host("numba.arrays.live_records"),
    # Numba: making parallel loops
    "signed-prange-index": _host("numba.parallel.signed_prange_index"),
    "reassigned-prange-index": _host("numba.parallel.reassigned_prange_index"),
    "exact-parallel-reduce": _host("numba.parallel.exact_parallel_reduce"),
    "clamped-slice-sizes": _host("numba.parallel.clamped_slice_sizes"),
    "parallel-broadcast": _host("numba.parallel.parallel_broadcast"),
    "true-parallel-shapes": _host("numba.parallel.true_parallel_shapes"),
    "parallel-linspace-ends": _host("numba.parallel.parallel_linspace_ends"),
    "parallel-nan-extrema": _host("numba.parallel.parallel_nan_extrema"),
    "parallel-empty-extrema": _host("numba.parallel.parallel_empty_extrema"),
    "counted-reduction-arrays": _host("numba.parallel.counted_reduction_arrays"),
    "rebound-array-reductions": _host("numba.parallel.rebound_array_reductions"),
    "signed-fused-index": _host("numba.parallel.signed_fused_index"),
    "parallel-zero-division": _by_release("numba.parallel.parallel_zero_division"),
    "raise-from-threads": _host("numba.parallel.raise_from_threads"),
    # Numba: the optimisers
    "timely-array-expressions": _host("numba.dataflow.timely_array_expressions"),
    "keep-masked-selections": _host("numba.dataflow.keep_masked_selections"),
    "snapshot-overlapping-sources": _host("numba.dataflow.snapshot_overlapping_sources"),
    "keep-aliased-stores": _host("numba.dataflow.keep_aliased_stores"),
    "exact-copy-propagation": _host("numba.dataflow.exact_copy_propagation"),
    "exact-store-forwarding": _host("numba.dataflow.exact_store_forwarding"),
    "safe-loop-reordering": _host("numba.dataflow.safe_loop_reordering"),
    "safe-loop-fusion": _host("numba.dataflow.safe_loop_fusion"),
    "safe-hoisting": _host("numba.dataflow.safe_hoisting"),
    "checked-noalias": _host("numba.dataflow.checked_noalias"),
    # Arrays, in several hosts
    "copy-overlapping-operands": _hosts(
        "Give NumPy's result when an array statement on a device reads memory that it also writes.",
        "pyopencl.copy_overlapping_operands",
        "numba_dpex.copy_overlapping_operands",
        "numba_cuda.copy_overlapping_operands",
    ),
    # numba-dpex
    "complete-device-reductions": _host("numba_dpex.complete_device_reductions"),
    "honor-prange-start": _host("numba_dpex.honor_prange_start"),
    "wide-literal-arguments": _host("numba_dpex.wide_literal_arguments"),
    # numba-cuda
    "cuda-keep-aliased-stores": _host("numba_cuda.keep_aliased_stores"),
    "cuda-negative-flat-index": _host("numba_cuda.negative_flat_index"),
    "cuda-ordered-nonlocals": _host("numba_cuda.ordered_nonlocals"),
    "cuda-safe-ufunc-casts": _host("numba_cuda.safe_ufunc_casts"),
    # This goes round the array rules above, so that they see operands in the layout that a host expects.
    "stride-aware-indexing": _hosts(
        "Index every array by its real strides and order.",
        "numba.library.stride_aware_indexing",
        "pyopencl.stride_aware_indexing",
        "numba_dpex.stride_aware_indexing",
        "numba_cuda.stride_aware_indexing",
    ),
    # Kernel text
    "scalarize-small-aggregates": _folder("drivers.scalarize_small_aggregates", "llvm", "opencl-c"),
    "volatile-narrow-stores": _folder("drivers.volatile_narrow_stores", "llvm", "opencl-c"),
    "split-vec3-math": _folder("drivers.split_vec3_math", "llvm", "opencl-c"),
    "volatile-loop-flags": _folder("drivers.volatile_loop_flags", "llvm", "opencl-c"),
    # PoCL. Each of these leaves control flow that the next can rely on.
    "escapable-traps": _folder("drivers.escapable_traps", "opencl-c"),
    "rejoin-before-return": _folder("drivers.rejoin_before_return", "opencl-c"),
    "even-barrier-loops": _folder("drivers.even_barrier_loops", "opencl-c"),
    "join-barrier-branches": _folder("drivers.join_barrier_branches", "opencl-c"),
    "close-barrier-loops": _folder("drivers.close_barrier_loops", "opencl-c"),
    "computed-global-id": _folder("drivers.computed_global_id", "opencl-c"),
    "keep-loaded-values": _folder("drivers.keep_loaded_values", "opencl-c"),
    "separate-huge-angles": _folder("drivers.separate_huge_angles", "opencl-c"),
    "wrapping-integers": _folder("drivers.wrapping_integers", "llvm"),
    # Fallbacks
    "fallback-no-fusion": _host("fallbacks.no_fusion", "numba"),
    "fallback-not-parallel": _host("fallbacks.not_parallel", "numba"),
    "fallback-no-optimisation": _folder("fallbacks.no_optimisation", "numba", "pyopencl"),
}
