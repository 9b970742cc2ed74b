import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlc_einsum import plan

A = np.arange(1200.0).reshape(30, 40) % 7
B = np.arange(2000.0).reshape(40, 50) % 5
C = np.arange(100.0).reshape(50, 2) % 3


def test_what_a_plan_tells(tmp_path):
    planned = plan("ij,jk,kl->il", A.shape, B.shape, list(C.shape))
    assert [sorted(step) for step in planned.path] == [[1, 2], [0, 1]]
    assert planned.flops == 2 * 2 * (B.size + A.size)
    assert planned.schedule.splitlines()[1].removeprefix("2: ") in planned.explain()
    planned.dump(tmp_path / "kernels")
    manifest = json.loads((tmp_path / "kernels/manifest.json").read_text())
    assert manifest["version"] == 1 and manifest["kernels"]
    assert all(
        (tmp_path / "kernels" / each["file"]).stat().st_size == each["bytes"] for each in manifest["kernels"]
    )


def test_work_on_constants_is_done_once():
    planned = plan("ij,jk,kl->il", A.shape, B, C, constants=(1, -1))
    assert planned.flops == 2 * 2 * A.size
    assert_array_equal(planned(A), A @ B @ C)


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "u4"])
def test_factors(dtype):
    a, b = A.astype(dtype), B.astype(dtype)
    planned = plan("ij,jk->ik", a, b, alpha=2, beta=3)
    for out in [np.ones((30, 50), dtype), np.ones((50, 30), dtype).T] * 2:
        start = out.copy()
        assert_array_equal(planned(a, b, out=out), 2 * (A @ B) + 3 * start)


def test_a_wider_out_widens_the_sum():
    small = np.full(4, 100, np.int8)
    assert plan("i,i", small, small, beta=1)(small, small, out=np.full((), 1000)) == 41_000
    single = np.ones(4, np.float32)
    planned = plan("i,i", single, single)
    assert planned(single, single, out=np.zeros(())) == 4 and planned(single, single).dtype == np.float32


def test_the_type_follows_the_arrays_unless_it_is_fixed():
    single = A.astype(np.float32)
    assert plan("ij->ji", A.shape)(single).dtype == np.float32
    assert plan("ij->ji", A.shape, dtype=np.float32)(A).dtype == np.float32
    assert_array_equal(plan("ij->ji", A, alpha=1j)(A), 1j * A.T)
    assert_array_equal(plan("ij->ji", A)(A, out=np.zeros((40, 30), complex)), A.T)
    assert plan("ij->ji", A)(A).flags.c_contiguous


def test_schedules_paths_limits_and_tuning():
    steered = plan("ij,jk->ik", A, B, schedule="lanes(k); tile(i=3); block(j=16)", threads=1)
    assert "j=16" in steered.schedule
    assert_array_equal(steered(np.asfortranarray(A), B), A @ B)
    assert plan("ij,jk->ik", A, B, schedule=steered.schedule).schedule == steered.schedule
    assert plan("ij,jk,kl", A, B, C, optimize=[(0, 1), (0, 1)]).path == [(0, 1), (0, 1)]
    tall = np.ones((4000, 40))
    sliced = plan("ij,jk,kl", tall, B, C, optimize=[(0, 1), (0, 1)], memory_limit=200_000)
    assert "slices" in sliced.explain()
    assert_array_equal(sliced(tall, B, C), tall @ B @ C)
    tuned = plan("ij,jk->ik", A, B, tune=0.05)
    assert pickle.loads(pickle.dumps(tuned)).schedule == tuned.schedule
    assert_array_equal(tuned(A, B), A @ B)


def test_a_pickle_keeps_all_choices():
    planned = plan(
        "ij,jk,kl", A * 1j, B[:, ::-1], C, constants=[1], conj=[0], alpha=2, optimize=[(0, 1), (0, 1)]
    )
    again = pickle.loads(pickle.dumps(planned))
    assert again.path == planned.path
    assert_array_equal(again(A * 1j, C), -2j * A @ B[:, ::-1] @ C)


def test_version_1_of_the_pickle_opens():
    """Its schedule asks for more registers than any CPU has, as that of another CPU might."""
    planned = pickle.loads(Path(__file__).with_name("plan_version_1.pickle").read_bytes())
    assert_array_equal(planned(A), 2 * A @ B)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: plan("ij,jk", A, B)(A), TypeError, "takes 2 arrays"),
        (lambda: plan("ij,jk", A, B)(A, B[:, :1]), ValueError, r"array 1 has shape \(40, 1\)"),
        (lambda: plan("ij,jk", A, B)(A, B, out=A), ValueError, "out has shape"),
        (lambda: plan("ij,jk", A, B)(A, B, out=np.zeros((30, 50), int)), TypeError, "cannot be cast"),
        (lambda: plan("ij,jk", A, B, beta=1)(A, B), ValueError, "needs out"),
        (lambda: plan("ij,jk", A, B.shape, constants=[1]), ValueError, "not a shape"),
        (lambda: plan("ij,jk", A, B, conj=[2]), ValueError, "no operand 2"),
        (lambda: plan("ij,jk", A, (40, -1)), ValueError, "negative"),
        (lambda: plan("ij,jk", A, B, threads=0), ValueError, "thread count"),
        (lambda: plan("ij,jk", A, B, schedule="lanes(q)"), ValueError, "'q'"),
        (lambda: plan("ij,jk", A, B, tune=-1), ValueError, "tuning"),
        (lambda: plan("ij,jk", A.astype(object), B), TypeError, "use einsum"),
        (lambda: plan("ij,jk", A, B).dump("/dev/null/kernels"), OSError, "cannot create"),
    ],
)
def test_errors_name_their_cause(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
