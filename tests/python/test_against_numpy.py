"""Random calls give what numpy.einsum gives. Elements are small whole numbers, so every sum is exact."""

import os
import warnings

import numpy as np
import pytest

from mlc_einsum import einsum, einsum_path, plan, tensordot, transpose

FIRST_SEED, SEED_COUNT = map(int, os.environ.get("MLC_SEEDS", "0,12").split(","))
SEEDS = range(FIRST_SEED, FIRST_SEED + SEED_COUNT)
# NumPy 1 promotes scalars by their values, and its einsum then refuses some of its own choices.
LEAST_RANK = 0 if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else 1
TYPES = [np.dtype(code) for code in "?bBhHiIlLefdFD"]
STORAGES = [
    "plain",
    "plain",
    "permuted",
    "stepped",
    "reversed",
    "broadcast",
    "swapped",
    "unaligned",
    "field",
    "read-only",
]


def pick(random, items):
    return items[random.integers(len(items))]


def draw_expression(random):
    """With diagonals, ellipses, broadcasting, scalars, empty axes and implicit outputs."""
    sizes = {label: pick(random, [0] + [1, 2, 3, 5] * 6 + [17, 40]) for label in "abcXY"}
    batch = [pick(random, [1, 2, 3]) for _ in range(random.integers(3))]
    terms, shapes = [], []
    for _ in range(pick(random, [1, 2, 2, 2, 3, 4])):
        labels = [pick(random, "abcXY") for _ in range(random.integers(LEAST_RANK, 4))]
        own = {label: 1 if random.random() < 0.05 else sizes[label] for label in sorted(set(labels))}
        shape = [own[label] for label in labels]
        if random.random() < 0.2:
            at = random.integers(len(labels) + 1)
            labels.insert(at, "...")
            shape[at:at] = batch[random.integers(len(batch) + 1) :]
        terms.append(labels)
        shapes.append(tuple(shape))
    expression = ",".join(map("".join, terms))
    if random.random() < 0.8:
        used = sorted({label for labels in terms for label in labels})
        kept = [label for label in used if label == "..." or random.random() < 0.6]
        expression += "->" + "".join(random.permutation(kept))
    return expression, shapes


def draw_array(random, shape, dtype, storages=STORAGES):
    values = random.integers(0 if dtype.kind in "bu" else -1, 2, shape)
    if dtype.kind in "iu" and random.random() < 0.3:
        values = values * 3
    values = np.asarray(values + 1j * random.integers(-1, 2, shape) if dtype.kind == "c" else values).astype(
        dtype
    )
    match pick(random, storages):
        case "permuted":
            order = random.permutation(len(shape))
            array = np.empty([shape[axis] for axis in order], dtype).transpose(np.argsort(order))
        case "stepped":
            array = np.zeros([2 * size for size in shape], dtype)[(*[np.s_[1::2]] * len(shape), ...)]
        case "reversed":
            array = np.empty(shape, dtype)[(*[np.s_[::-1]] * len(shape), ...)]
        case "broadcast":
            return np.broadcast_to(values[(*[np.s_[: pick(random, [1, None])] for _ in shape], ...)], shape)
        case "swapped":
            array = np.empty(shape, dtype.newbyteorder())
        case "unaligned":
            array = np.zeros(values.nbytes + 1, np.uint8)[1:].view(dtype).reshape(shape)
        case "field":
            array = np.zeros(shape, [("value", dtype), ("other", np.float64)])["value"]
        case "read-only":
            values.flags.writeable = False
            return values
        case _:
            return values
    array[...] = values
    return array


def draw_operands(random, shapes):
    types = [pick(random, TYPES) for _ in range(pick(random, [1, 1, 2]))]
    return [draw_array(random, shape, pick(random, types)) for shape in shapes]


def outcome(function, *arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments, **options)
        except (TypeError, ValueError) as error:
            return TypeError if isinstance(error, TypeError) else ValueError


def assert_same(actual, expected, case):
    assert type(actual) is type(expected), case
    if isinstance(expected, type):
        assert actual is expected, case
        return
    assert actual.shape == expected.shape and actual.dtype.str[1:] == expected.dtype.str[1:], case
    # NumPy rounds float16 as it goes, and mlc only once.
    if expected.dtype.char != "e" or not np.any(np.abs(expected) > 512):
        np.testing.assert_array_equal(actual, expected, err_msg=str(case))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_types_views_and_errors(seed):
    random = np.random.default_rng(seed)
    for _ in range(300):
        expression, shapes = draw_expression(random)
        operands = draw_operands(random, shapes)
        options = {"order": pick(random, "KKKCFA")}
        if random.random() < 0.3:
            options |= {
                "dtype": pick(random, [None, *TYPES]),
                "casting": pick(random, ["no", "equiv", "safe", "same_kind", "unsafe"]),
            }
            if options["casting"] == "unsafe" and np.dtype(options["dtype"]).kind == "u":
                operands = [abs(operand) for operand in operands]  # A negative float has no unsigned value.
        case = (expression, [(each.dtype, each.shape, each.strides) for each in operands], options)
        expected = outcome(np.einsum, expression, *operands, **options)
        actual = outcome(einsum, expression, *operands, **options)
        assert_same(actual, expected, case)
        if isinstance(expected, np.ndarray):
            assert np.shares_memory(actual, operands[0]) == np.shares_memory(expected, operands[0]), case
            assert actual.flags.writeable == expected.flags.writeable, case


@pytest.mark.parametrize("seed", SEEDS)
def test_layout_of_the_result(seed):
    random = np.random.default_rng(seed)
    for _ in range(200):
        expression, shapes = draw_expression(random)
        operands = [draw_array(random, shape, np.dtype("f8"), STORAGES[:6]) for shape in shapes]
        order = pick(random, "KKKCF")
        expected = outcome(np.einsum, expression, *operands, order=order)
        if isinstance(expected, np.ndarray) and expected.size > 0:
            actual = einsum(expression, *operands, order=order)
            assert actual.squeeze().strides == expected.squeeze().strides, (
                expression,
                order,
                [each.strides for each in operands],
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_out_of_any_type_and_storage(seed):
    random = np.random.default_rng(seed)
    storages = [each for each in STORAGES if each not in ("broadcast", "read-only")]
    for _ in range(150):
        expression, shapes = draw_expression(random)
        operands = draw_operands(random, shapes)
        if isinstance(plain := outcome(np.einsum, expression, *operands), type):
            continue
        out = draw_array(random, plain.shape, pick(random, [plain.dtype, pick(random, TYPES)]), storages)
        casting = pick(random, ["safe", "same_kind"])
        case = (expression, [(each.dtype, each.shape, each.strides) for each in [*operands, out]], casting)
        expected = outcome(np.einsum, expression, *operands, out=out.copy(), casting=casting)
        actual = outcome(einsum, expression, *operands, out=out, casting=casting)
        assert_same(actual, expected, case)
        assert actual is out or actual is TypeError


@pytest.mark.parametrize("seed", SEEDS)
def test_plans_with_constants_conjugates_and_other_arrays(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        expression, shapes = draw_expression(random)
        operands = draw_operands(random, shapes)
        if isinstance(outcome(np.einsum, expression, *operands), type):
            continue
        constants, conj = (
            [number for number in range(len(shapes)) if random.random() < 0.3] for _ in range(2)
        )
        given = [
            each if number in constants or random.random() < 0.7 else each.shape
            for number, each in enumerate(operands)
        ]
        planned = plan(expression, *given, constants=constants, conj=conj)
        for _ in range(4):
            if random.random() < 0.5:
                fresh = draw_operands(random, shapes)
                operands = [
                    (operands if number in constants else fresh)[number] for number in range(len(shapes))
                ]
            factors = [
                np.asarray(each.conj()) if number in conj and each.dtype.kind == "c" else each
                for number, each in enumerate(operands)
            ]
            expected = np.einsum(expression, *factors)
            arrays = [each for number, each in enumerate(operands) if number not in constants]
            case = (expression, [(each.dtype, each.shape, each.strides) for each in operands], constants)
            assert_same(planned(*arrays), expected, case)
            out = draw_array(
                random, expected.shape, expected.dtype, ["plain", "stepped", "swapped", "permuted"]
            )
            assert planned(*arrays, out=out) is out
            assert_same(out, np.asarray(expected), case)


@pytest.mark.parametrize("seed", SEEDS)
def test_numpy_follows_our_path(seed):
    random = np.random.default_rng(seed)
    terms = ["".join(random.choice(list("abcdefg"), 3, replace=False)) for _ in range(6)]
    expression = ",".join(terms)
    operands = [random.integers(-3, 4, (3, 3, 3)) for _ in terms]
    path, report = einsum_path(expression, *operands)
    assert len(path) == len(terms) and expression in report
    assert path[1:] == plan(expression, *operands).path
    np.testing.assert_array_equal(
        np.einsum(expression, *operands, optimize=path), einsum(expression, *operands)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_tensordot_and_transpose(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        shapes = [tuple(pick(random, [1, 3, 3, 3]) for _ in range(random.integers(1, 5))) for _ in range(2)]
        a, b = draw_operands(random, shapes)
        count = int(random.integers(min(a.ndim, b.ndim) + 1))
        axes = pick(
            random,
            [
                count,
                [random.permutation(each.ndim)[:count] - pick(random, [0, each.ndim]) for each in (a, b)],
            ],
        )
        assert_same(outcome(tensordot, a, b, axes), outcome(np.tensordot, a, b, axes), (shapes, axes))
        order = pick(random, [None, random.permutation(a.ndim)])
        assert transpose(a, order).__array_interface__ == np.transpose(a, order).__array_interface__
