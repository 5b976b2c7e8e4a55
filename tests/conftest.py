from functools import cache

import pytest
import torch
from hypothesis import settings
from thinc.api import prefer_gpu, require_cpu

from tests.helpers import KINDS, train

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("quick")
# The test models are so small that a second thread only gets in the way.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def trained():
    """A shared pipeline of the given kind. Tests must not change it."""
    return cache(train)


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    @cache
    def save(kind):
        path = tmp_path_factory.mktemp(kind)
        trained(kind).to_disk(path)
        return path

    return save


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else content.encode(encoding)
        )
        return path

    return write


@pytest.fixture
def gpu():
    if not prefer_gpu():
        pytest.skip("needs a CUDA GPU and CuPy")
    yield
    require_cpu()
