"""The one place where calls run: validation, the gate, hooks, the tool, and the record of each."""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from roost.core.context import Context
from roost.core.failures import explain
from roost.core.history import MAY_HAVE_RUN
from roost.core.permission import authorise, refuse_if_now_denied
from roost.core.plugin import PreparedCall, Rewritten
from roost.core.request import elapsed_ms
from roost.core.spelling import adapted, respelled
from roost.core.tool import Action, Interrupted, Output
from roost.protocol.effects import Read, Write
from roost.protocol.errors import StorageError, ToolError, TurnStopped, describe
from roost.protocol.events import ToolCompleted, ToolFailed, ToolStarted
from roost.protocol.messages import ToolCall, ToolResult
from roost.settings.schema import Mode
from roost.workspace.files import own_work

MAX_PARALLEL = 8
_PARTING_SECONDS = 2  # for hooks to look at an interrupted call's result

Bound = tuple[Action, PreparedCall] | ToolError


async def execute(ctx: Context, calls: Sequence[ToolCall]) -> None:
    """Adjacent calls that change nothing run together. Any other runs alone, in its place."""
    together: list[tuple[ToolCall, Bound]] = []
    for call in calls:
        for plugin in ctx.session.plugins.having("missing_tool"):
            if call.name not in ctx.tools:
                await plugin.missing_tool(ctx, call.name)
        bound = _bind(ctx, call)
        if isinstance(bound, ToolError) or not bound[1].changes or bound[0].parallel():
            together.append((call, bound))
        else:
            await _run_together(ctx, together)
            together = []
            await _run(ctx, call, bound)
    await _run_together(ctx, together)


async def clear(ctx: Context, call: ToolCall) -> None:
    """Put a call to the gate and the hooks without making it. Raises `ToolError` unless it may run."""
    ctx, bound = replace(ctx, span_id=call.id), _bind(ctx, call)
    if isinstance(bound, ToolError):
        raise bound
    try:
        ctx = await authorise(ctx, *bound)
        for plugin in ctx.session.plugins.having("before_tool"):
            await plugin.before_tool(ctx, bound[1])
    except Rewritten:
        raise ToolError("permission", "A hook would change it.") from None


def clear_up_interrupted(ctx: Context) -> None:
    """Remove the temporary files of the writes that a dead process had started."""
    for call in filter(ctx.history.has_started, ctx.history.open_calls):
        from roost.workspace.atomic import discard_drafts

        bound = _bind(ctx, call)
        for effect in () if isinstance(bound, ToolError) else bound[1].effects:
            if isinstance(effect, Write):
                discard_drafts(Path(effect.path))


def report_interrupted(ctx: Context) -> None:
    """Answer the calls that a dead process had started and that cannot go on, so that none runs again."""
    clear_up_interrupted(ctx)
    for call in filter(ctx.history.has_started, ctx.history.open_calls):
        bound = _bind(ctx, call)
        if isinstance(bound, ToolError) or not bound[0].resumable():
            inside, result = (
                replace(ctx, span_id=call.id),
                ToolResult.failure(call, "transient", MAY_HAVE_RUN),
            )
            if isinstance(bound, ToolError):
                ctx.session.approvals.withdraw(inside)
            ctx.notice(ctx.history.interruption_of(call))
            inside.emit(ToolFailed(call.id, call.name, call.summary, 0, "", result))


async def _run_together(ctx: Context, batch: list[tuple[ToolCall, Bound]]) -> None:
    if len(batch) == 1:
        await _run(ctx, *batch[0])
    elif batch:
        slots = asyncio.Semaphore(MAX_PARALLEL)

        async def run(call: ToolCall, bound: Bound) -> None:
            async with slots:
                await _run(ctx, call, bound)

        try:
            async with asyncio.TaskGroup() as group:
                for call, bound in batch:
                    group.create_task(run(call, bound))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None


def _bind(ctx: Context, call: ToolCall) -> Bound:
    tool = ctx.tools.find(call.name)
    if tool is None:
        names = ", ".join(spec.name for spec in ctx.history.prompt.tools) or "none"
        return ToolError("validation", f"There is no tool {call.name!r}. Tools: {names}.")
    try:
        if call.malformed:
            raise ToolError("validation", call.malformed)
        call = replace(call, arguments=respelled(call.arguments, tool.spec.parameters))
        if tool.fields is not None:
            call = adapted(replace(call, name=tool.spec.name), tool.fields, ctx.workspace.root)
            if call.name != tool.spec.name:
                return _bind(ctx, call)
        action = tool.bind(call.arguments)
    except ToolError as error:
        schema = msgspec.json.encode(tool.spec.parameters).decode()
        return ToolError(
            "validation", f"{error}\nNothing was run. The arguments of {tool.spec.name}: {schema}"
        )
    try:
        effects = action.effects(ctx)
        only_reads = all(isinstance(effect, Read) for effect in effects)
        changes = not only_reads and ctx.session.gate.examine(tool.spec.name, effects).changes
        call = replace(call, name=tool.spec.name)
        return action, PreparedCall(call, effects, changes, action.plain_edits(ctx))
    except Exception as error:
        return _as_tool_error(ctx, error)


async def _run(ctx: Context, call: ToolCall, bound: Bound) -> None:
    ctx = replace(ctx, span_id=call.id)
    forms: list[PreparedCall] = []
    try:
        with ExitStack() as watch:
            call, result, duration_ms, display = await _attempt(ctx, call, bound, forms, watch)
    finally:
        if forms and forms[-1].changes:
            for plugin in ctx.session.plugins.having("after_change"):
                await plugin.after_change(ctx, forms[-1])
    ended = ToolFailed if result.error else ToolCompleted
    ctx.emit(ended(call.id, call.name, call.summary, duration_ms, display, result))


async def _attempt(
    ctx: Context, call: ToolCall, bound: Bound, forms: list[PreparedCall], watch: ExitStack
) -> tuple[ToolCall, ToolResult, float, str]:
    """Adds to `forms` each form that the call takes, since a plugin may rewrite it."""
    started, prepared, display = time.monotonic(), None, ""
    try:
        while prepared is None:
            if isinstance(bound, ToolError):
                raise bound
            action, wanted = bound
            call = wanted.call
            forms.append(wanted)
            try:
                mode = ctx.session.gate.mode
                ctx = await authorise(ctx, action, wanted)
                await _prepare(ctx, wanted, mode)
                started, prepared = time.monotonic(), wanted
            except Rewritten as rewritten:
                bound = _bind(ctx, replace(call, arguments=rewritten.arguments))
        if prepared.changes:
            watch.enter_context(_own_work(ctx, prepared))
        output = await _perform(ctx, action)
        output = output if isinstance(output, Output) else Output(output)
        result = ToolResult(
            call.id, call.name, output.text, output.images, tools=output.tools, lasting=output.lasting
        )
        display = output.display
    except Interrupted as interruption:
        if not ctx.session.approvals.suspended:  # otherwise the next start reports it
            await _keep_partial(ctx, call, prepared, str(interruption), elapsed_ms(started))
        raise asyncio.CancelledError from None
    except (TurnStopped, StorageError):
        raise
    except Exception as error:
        failure = _as_tool_error(ctx, error)
        result = ToolResult.failure(call, failure.kind, str(failure))
    duration_ms = elapsed_ms(started)
    for plugin in ctx.session.plugins.having("after_tool"):
        result = await plugin.after_tool(ctx, call, prepared, result)
    return call, result, duration_ms, display


def _own_work(ctx: Context, prepared: PreparedCall) -> AbstractContextManager[None]:
    """A call that names its files changes no others, so an edit costs the same however many were read."""
    named = [e.path for e in prepared.effects if isinstance(e, Read | Write) and not os.path.isdir(e.path)]
    return own_work(ctx.workspace.files.values(), named if len(named) == len(prepared.effects) else None)


async def _keep_partial(
    ctx: Context, call: ToolCall, prepared: PreparedCall | None, text: str, duration_ms: float
) -> None:
    """Hooks may mask a result, so one that they have not passed is dropped. Nothing undoes the cancel."""
    result = ToolResult.failure(call, "business", text)
    with suppress(Exception):
        async with asyncio.timeout(_PARTING_SECONDS):
            for plugin in ctx.session.plugins.having("after_tool"):
                result = await plugin.after_tool(ctx, call, prepared, result)
        ctx.emit(ToolFailed(call.id, call.name, call.summary, duration_ms, "", result))


async def _perform(ctx: Context, action: Action) -> str | Output:
    try:
        return await action.run(ctx)
    finally:  # an error's text can come from a stranger too
        if source := action.untrusted_source():
            ctx.session.mark_untrusted(source)


async def _prepare(ctx: Context, prepared: PreparedCall, judged_in: Mode) -> None:
    plugins = ctx.session.plugins
    for plugin in plugins.having("before_tool"):
        await plugin.before_tool(ctx, prepared)
    if prepared.changes:
        for plugin in plugins.having("before_change"):
            await plugin.before_change(ctx, prepared)
    refuse_if_now_denied(ctx, prepared, judged_in)
    # After a power cut, the log must still say that a change may have happened.
    with ctx.session.store.database.durably() if prepared.changes else nullcontext():
        ctx.emit(
            ToolStarted(prepared.call.id, prepared.call.name, prepared.call.summary, prepared.call.arguments)
        )


def _as_tool_error(ctx: Context, error: Exception) -> ToolError:
    """A fault in one tool is the model's to work around, not the end of the turn."""
    if isinstance(error, ToolError):
        return error
    if isinstance(error, OSError):  # a file that is missing or locked is no fault of the tool's
        return ToolError("permission" if isinstance(error, PermissionError) else "business", describe(error))
    return ToolError("business", explain(error, ctx.session.config, ctx.session.id))
