"""A module named `test_KIND.py` gets the stand-in and the adapter of that kind."""

from importlib import import_module

import pytest

from tests.features.channels.running import Recorder, receiving


@pytest.fixture
async def stand(request):
    kind = request.path.stem.removeprefix("test_")
    async with import_module(f"tests.features.channels.services.{kind}").Stand() as stand:
        yield stand


@pytest.fixture
async def bot(stand):
    adapter = import_module(f"roost.features.channels.adapters.{stand.kind}").ADAPTER(stand.values())
    yield adapter
    await adapter.close()


@pytest.fixture
async def sink(bot):
    async with receiving(bot, recorder := Recorder()):
        yield recorder
