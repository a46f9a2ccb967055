import pytest

from tests.models.wire.server import Server


@pytest.fixture
async def server():
    async with Server() as running:
        yield running
