import pytest

from tests.support import pages


@pytest.fixture
def reader(browser):
    with pages.reading(browser, has_touch=True) as reader:
        yield reader
