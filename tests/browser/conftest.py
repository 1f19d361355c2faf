import pytest

from tests.support import firefox, pages


def pytest_generate_tests(metafunc):
    if "reader" in metafunc.fixturenames:
        alone = metafunc.definition.get_closest_marker("chromium_only")
        metafunc.parametrize("reader", ["Chromium", *["Firefox"] * (not alone)], indirect=True)


@pytest.fixture(scope="module")
def firefox_driver():
    with firefox.running() as driver:
        yield driver


@pytest.fixture
def reader(request):
    if request.param == "Firefox":
        reading = firefox.reading(request.getfixturevalue("firefox_driver"))
    else:
        reading = pages.reading(request.getfixturevalue("browser"), has_touch=True)
    with reading as reader:
        yield reader
