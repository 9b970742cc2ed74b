import subprocess
import sys

import numpy as np
import pytest

from mlc_einsum import einsum, plan, tensordot, transpose

torch = pytest.importorskip("torch")

A = torch.arange(12.0).reshape(3, 4) % 3
TYPES = ["half", "bfloat16", "float", "double", "cfloat", "cdouble", "int8", "uint8", "short", "int", "long"]


@pytest.mark.parametrize("name", TYPES)
def test_tensors_give_a_tensor_of_their_type(name):
    dtype = getattr(torch, name)
    a = A.to(dtype)
    expected = (A @ A.T).to(dtype)
    out = torch.zeros(3, 3, dtype=dtype).T
    for result in [
        einsum("ij,jk", a, a.T),
        plan("ij,kj", a, a, constants=[0])(a),
        tensordot(a, a.T, 1),
        einsum("ij,kj", a, a, out=out),
    ]:
        assert result.dtype == dtype and torch.equal(result, expected)
    assert result is out
    assert torch.equal(einsum("ij,ij", a, a), (A * A).sum().to(dtype))
    assert einsum("ij->ji", a).data_ptr() == transpose(a).data_ptr() == a.data_ptr()


def test_odd_tensors():
    assert einsum("ij,kj", A > 1, A > 1).dtype == torch.bool
    assert einsum("ij,kj", A[:0], A).shape == (0, 3)
    assert einsum("ij->ji", torch.empty(0, 3)).shape == (3, 0)
    assert torch.equal(einsum("ij,j", A, np.ones(4, np.float32)), A.sum(1))
    assert torch.equal(einsum("ij,ij->i", A, A[0].expand(3, 4)), A @ A[0])
    z = A + 1j * A.flip(0)
    assert torch.equal(einsum("ij,jk", z, z.mH), z @ z.mH)
    assert torch.equal(einsum("ij->ji", z.conj()), z.mH)
    assert torch.equal(einsum("ij,kj", z.conj().imag, A), -z.imag @ A.T)
    assert torch.equal(plan("ij,jk", z, z.T)(z, z.mH), z @ z.mH)


@pytest.mark.filterwarnings("ignore")
def test_autograd_is_not_misled():
    weights = torch.ones(3, 4, requires_grad=True)
    (zeros,) = torch.autograd.grad(torch.sgn(weights).sum(), weights)
    assert einsum("ij,ij", zeros, A) == 0
    saved = A.clone()
    loss = (weights * saved).sum()
    einsum("ij,ij->ij", A, A, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(TypeError, match="gradient"):
        einsum("ij,ij", torch.autograd.forward_ad.make_dual(A, A), A)


def test_gradients_and_devices_are_refused():
    with pytest.raises(TypeError, match="operand 1 requires a gradient"):
        einsum("ij,kj", A, torch.nn.Parameter(A))
    with pytest.raises(TypeError, match="operand 0 is on the device meta"):
        einsum("ij,kj", A.to("meta"), A)
    with pytest.raises(TypeError, match="to_dense"):
        einsum("ij,kj", A.to_sparse(), A)


TURNS = """
import multiprocessing, sys
import numpy as np

def with_mlc():
    from mlc_einsum import einsum, set_num_threads
    set_num_threads(2)
    assert einsum("ij,jk", np.ones((900, 900)), np.ones((900, 900)))[0, 0] == 900

def with_torch():
    import torch
    assert (torch.ones(900, 900) @ torch.ones(900, 900)).relu()[0, 0] == 900

def with_import():
    import mlc_einsum

for turn in sys.argv[1:]:
    globals()[f"with_{turn}"]()
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(with_mlc).get(timeout=100)
"""


@pytest.mark.parametrize("turns", ["mlc torch mlc torch", "torch mlc torch", "import torch", "torch"])
def test_turns_with_the_threads_of_torch_and_then_a_fork(turns):
    subprocess.run([sys.executable, "-c", TURNS, *turns.split()], check=True, timeout=200)
