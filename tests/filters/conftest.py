import pytest

from support.filtering import Filters


@pytest.fixture(scope="session")
def shared_filters():
    made = {}

    def get(form="buffer", memory=0):
        if (form, memory) not in made:
            made[form, memory] = Filters(form, memory)
        return made[form, memory]

    yield get
    for filters in made.values():
        filters.close()


@pytest.fixture
def run(shared_filters, form):
    """The kernels in their CPU form and in their GPU form."""
    return shared_filters(form)


@pytest.fixture
def run_once(shared_filters):
    return shared_filters()
