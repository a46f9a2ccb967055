"""Picks the routine for a request. A routine returns False if the request turns out not to suit it."""

import asyncio

from roost.core.context import Context
from roost.features.coaching.answering import answer
from roost.features.coaching.commanding import run_command
from roost.features.coaching.desk import Desk
from roost.features.coaching.editing import edit
from roost.features.coaching.intent import Intent
from roost.features.coaching.repairing import repair
from roost.features.coaching.replacing import replace_everywhere
from roost.features.coaching.survey import Survey
from roost.protocol.messages import AssistantMessage


async def lead(ctx: Context, request: str, intent: Intent) -> bool:
    survey = await asyncio.to_thread(Survey, ctx, request)
    follows_on = any(isinstance(message, AssistantMessage) for message in ctx.history.messages)
    if follows_on and not survey.named and not survey.new_names:
        return False  # "it" and "that" need the conversation, which a routine leaves out
    desk = Desk(ctx, request)
    if intent == "command":
        return await run_command(desk, survey)
    if not all(map(survey.fits, survey.named)):
        return False
    if intent == "question":
        return await answer(desk, survey)
    return await repair(desk, survey) or await replace_everywhere(desk, survey) or await edit(desk, survey)
