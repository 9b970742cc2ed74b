import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlc_einsum import einsum, einsum_path, plan

RING = "abx,bcy,cdz,dex,efy,fag->zg"
TENSORS = list(np.random.default_rng(1).random((6, 4, 4, 4)))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "bool"])
def test_jax_arrays_are_read_in_place(dtype):
    jnp = pytest.importorskip("jax.numpy")
    a = (jnp.arange(12).reshape(3, 4) % 3).astype(dtype)
    result = einsum("ij,kj", a, a)
    assert isinstance(result, np.ndarray) and result.dtype == a.dtype
    assert_array_equal(result, a @ a.T)
    view = einsum("ij->ji", a)
    assert view.ctypes.data == a.unsafe_buffer_pointer() and not view.flags.writeable


def test_a_tensor_on_another_device_is_refused():
    class OnGpu:
        def __dlpack_device__(self):
            return 2, 0

    with pytest.raises(TypeError, match="operand 0 is not in the CPU's memory"):
        einsum("i,i", OnGpu(), [1])


def test_opt_einsum_as_caller_and_as_optimizer():
    opt_einsum = pytest.importorskip("opt_einsum")
    expected = np.einsum(RING, *TENSORS, optimize=True)
    assert_allclose(opt_einsum.contract(RING, *TENSORS, backend="mlc_einsum"), expected)
    optimizer = opt_einsum.DynamicProgramming()
    assert_allclose(einsum(RING, *TENSORS, optimize=optimizer), expected)
    assert (
        einsum_path(RING, *TENSORS, optimize=optimizer)[0][1:]
        == opt_einsum.contract_path(RING, *TENSORS, optimize=optimizer)[0]
    )


@pytest.mark.filterwarnings("ignore")
def test_the_optimizers_and_trees_of_cotengra():
    cotengra = pytest.importorskip("cotengra")
    expected = np.einsum(RING, *TENSORS, optimize=True)
    optimizer = cotengra.HyperOptimizer(methods=["greedy"], max_repeats=4, parallel=False)
    assert_allclose(einsum(RING, *TENSORS, optimize=optimizer), expected)
    assert_allclose(einsum(RING, *TENSORS, optimize=cotengra.GreedyOptimizer()), expected)
    tree = cotengra.einsum_tree(RING, *[each.shape for each in TENSORS])
    sliced = tree.remove_ind("z").remove_ind("c")
    mantissa, exponent = sliced.contract(TENSORS, backend="mlc_einsum", strip_exponent=True)
    assert_allclose(mantissa * 10**exponent, expected)
    assert [set(step) for step in plan(RING, *TENSORS, optimize=tree).path] == [
        set(step) for step in tree.get_path()
    ]


@pytest.mark.filterwarnings("ignore")
def test_quimb_contracts_with_mlc_as_its_backend():
    tensor = pytest.importorskip("quimb.tensor")
    state = tensor.PEPS.rand(3, 3, bond_dim=2, seed=1, dtype="complex128")
    norm = state.H & state
    assert_allclose(
        norm.contract(all, optimize="greedy", backend="mlc_einsum"), norm.contract(all, optimize="greedy")
    )
    circuit = tensor.Circuit(3)
    circuit.h(0)
    circuit.cx(0, 1)
    assert_allclose(circuit.amplitude("110", backend="mlc_einsum"), 0.5**0.5)
