import asyncio
from contextlib import suppress

import pytest

from roost.core.cancellation import cancellable


async def test_a_cancel_that_the_work_swallowed_is_raised_all_the_same():
    async def deaf():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    task = asyncio.create_task(cancellable(deaf()))
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
