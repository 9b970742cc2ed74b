import doctest
from pathlib import Path

import pytest

import mlc_einsum

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_a_page(page):
    failed, attempted = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert attempted > 0 and failed == 0


def test_all_public_names_have_docstrings():
    assert doctest.testmod(mlc_einsum) == (0, 2)
    assert all(getattr(mlc_einsum, name).__doc__ for name in mlc_einsum.__all__)
