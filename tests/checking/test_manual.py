import pytest

from tests.pages import blocks


@pytest.mark.parametrize("page", ["checking.md", "../README.md"])
def test_the_first_example_runs(page):
    exec(blocks(page, "python")[0], {})
