"""NumPy's own tests of einsum, from the installed NumPy, with numpy.einsum replaced."""

import importlib
from unittest import mock

import numpy as np
import pytest

import mlc_einsum

CORE = "numpy._core" if np.lib.NumpyVersion(np.__version__) >= "2.0.0" else "numpy.core"

# Some tests take the function as they are defined.
with mock.patch.object(np, "einsum", mlc_einsum.einsum):
    suite = importlib.import_module(f"{CORE}.tests.test_einsum")
globals().update({name: test for name, test in vars(suite).items() if name.startswith(("Test", "test_"))})


@pytest.fixture(autouse=True)
def replaced_einsum(monkeypatch):
    monkeypatch.setattr(np, "einsum", mlc_einsum.einsum)


def test_the_suite_was_found():
    assert hasattr(suite, "TestEinsum") and suite.np.einsum is mlc_einsum.einsum
