import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlc_einsum import _core, program

pytestmark = pytest.mark.skipif(not hasattr(_core, "Program"), reason="built without isl")

SAMPLES = Path(__file__).parents[2] / "samples/stur"
SYMMETRIC = (SAMPLES / "matvec_symmetric.stur").read_text()


@pytest.mark.parametrize(("given", "result"), [("f4", "f4"), (">f8", "f8"), ("i1", "f8"), ("f2", "f4")])
def test_sizes_and_types_follow_the_arrays(given, result):
    product = program(SYMMETRIC)
    assert (sorted(product.inputs), product.outputs, product.symbols) == (
        ["matrix", "vector"],
        ["result"],
        ["N"],
    )
    for size in [5, 70, 5, 0]:
        stored = np.random.default_rng(size).integers(-5, 5, (size, size)).astype(given).T
        vector = np.arange(size).astype(given)
        ((name, values),) = product(matrix=stored, vector=vector).items()
        assert name == "result" and values.dtype == result
        assert_array_equal(values, (np.tril(stored) + np.tril(stored, -1).T) @ vector.astype(float))


def test_symbols_scalars_zeros_and_preprocessing():
    text = """symbols: N, K
        @preprocess_start
        twice(i) := 2 * x(i)
        @preprocess_end
        D(i, j) := twice(i) * scale() * (j = i + K)
        total() := twice(i)
        x:D(i) := (0 <= i < N)
        twice:D(i) := (0 <= i < N)
        D:D(i, j) := (0 <= i < N) * (0 <= j < N)"""
    outputs = pickle.loads(pickle.dumps(program(text, dtype=np.float32, threads=2)))(
        x=[1, 2, 3], scale=0.5, K=1
    )
    assert_array_equal(outputs.pop("D"), np.diag([1, 2], 1))
    assert repr(outputs) == repr({"total": np.float32(12)})
    with pytest.raises(ValueError, match="'K' has no value; call the program with K=SIZE"):
        program(text)(x=[1, 2, 3], scale=1)


def test_extents_come_from_the_arrays():
    layer = program("y(n, j) := relu(x(n, k) * W(k, j) + lam() * b(j))")
    assert layer.symbols == ["N", "K", "J"]
    for rows in [3, 8]:
        x, weights, bias = (
            np.arange(2.0 * rows).reshape(rows, 2),
            np.array([[1, -2], [3, 1]]),
            np.array([2, -4]),
        )
        assert_array_equal(layer(x=x, W=weights, b=bias, lam=0.5)["y"], np.maximum(x @ weights + bias / 2, 0))
    with pytest.raises(ValueError, match=r"shape 3x3, but 'x' has shape 3x2 with .* K=2 \(from 'W'\)"):
        layer(x=np.eye(3), W=np.eye(2), b=[1, 2], lam=1)
    full = program("y(t) := a(i) * b(j) * (t = i + j)")(a=[1, 2, 3], b=[1, 10])
    assert_array_equal(full["y"], np.convolve([1, 2, 3], [1, 10]))


def test_packed_inputs_and_outputs_are_their_packed_arrays():
    dense = np.triu(np.tril(np.arange(1.0, 26).reshape(5, 5), 2), -1)
    band = np.full((5, 4), np.nan)
    for i, j in zip(*dense.nonzero(), strict=True):
        band[j, 2 + i - j] = dense[i, j]
    product = program((SAMPLES / "matvec_band_storage.stur").read_text())
    assert_array_equal(product(matrix=band, vector=range(5), BELOW=1)["result"], dense @ range(5))
    gram = program("G(i, j) := A(k, i) * A(k, j)\nA:P(i, j) := diagonals(1, 2)\nG:P(i, j) := symmetric lower")
    assert_array_equal(gram(A=band.T)["G"], (dense.T @ dense)[np.triu_indices(5)])
    with pytest.raises(ValueError, match=r"x:P puts x\(2\) outside its array"):
        program("t() := x(i)\nx:P(i) := (2 * i) in (4)")(x=np.ones(4), I=3)


def test_causal_attention_survives_large_scores():
    query, key, value = 30 * np.random.default_rng(0).normal(size=(3, 2, 9, 4))
    scores = np.where(np.tri(9), query @ key.swapaxes(1, 2) / 2, -np.inf)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    attention = program((SAMPLES / "causal_attention.stur").read_text())
    result = attention(query=query, key=key, value=value)["result"]
    assert_allclose(result, weights @ value / weights.sum(axis=2, keepdims=True), atol=1e-9)


def test_text_as_windows_saves_it():
    saved = "\ufeff" + SYMMETRIC.replace("\n", "\r\n")
    assert program(saved)(matrix=[[1, 9], [2, 3]], vector=[1, 1])["result"].tolist() == [3, 5]


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: program("y(i) := x(i"), ValueError, r"\^"),
        (lambda: program(SYMMETRIC, dtype=int), TypeError, "float32 or float64"),
        (lambda: program(SYMMETRIC)(matrix=np.eye(2)), TypeError, "'vector'.* missing"),
        (lambda: program(SYMMETRIC)(matrix=np.eye(2), vector=[1, 2], M=2), TypeError, "needs no 'M'"),
        (
            lambda: program(SYMMETRIC)(matrix=np.eye(2), vector=[1, 2, 3]),
            ValueError,
            "'vector' has shape 2 with N=2",
        ),
        (lambda: program(SYMMETRIC)(matrix=np.eye(2), vector=[1j, 2]), TypeError, "real numbers"),
        (lambda: program(SYMMETRIC)(matrix=np.eye(2), vector=[1, 2], N=-1), ValueError, "'N' must be"),
    ],
)
def test_errors_name_their_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
