"""The routine for something that fails: see it fail, then try drafts until it passes."""

from collections import defaultdict

from roost.core.request import steps_left
from roost.features.coaching.desk import Desk, output_of
from roost.features.coaching.drafts import by_line, whole_file
from roost.features.coaching.intent import is_repair
from roost.features.coaching.proof import essence, is_test, trials
from roost.features.coaching.survey import Survey

TRIES = 10


async def repair(desk: Desk, survey: Survey) -> bool:
    """Each try starts from the original, which is put back if the try fails."""
    if not is_repair(desk.request):
        return False
    for command, entry in trials(desk, survey).items():
        if (result := await desk.call("bash", command=command)).error:
            start = [*survey.named, entry]
            break
    else:
        return False
    if result.error != "business":
        return False
    texts = await desk.read(survey.within_budget([*start, *survey.linked(start)]))
    sources = {path: text for path, text in texts.items() if text and not is_test(path)}
    if not sources:
        return False
    suspects = sorted(sources, key=lambda path: (path not in result.text, path not in survey.named))
    failure = f"{command} fails:\n{essence(output_of(result))}\n\n"
    drafts, blamed = set[tuple[str, str]](), defaultdict[str, set[str]](set)
    for attempt in range(int(min(TRIES, steps_left(desk.ctx)))):
        lap, index = divmod(attempt // 2, len(suspects))
        path, context = suspects[index], texts if lap % 2 else sources  # the test helps some, misleads others
        if attempt % 2:
            after = await by_line(desk, path, context, failure, blamed[path])
        else:
            after = await whole_file(desk, path, context, failure, vary=lap > 1)
        if after and (path, after) not in drafts:
            drafts.add((path, after))
            if outcome := await _try(desk, command, path, after, sources[path]):
                desk.report(outcome)
                return True
    desk.report(f"No change that the model drafted made `{command}` pass, so the files are as they were.")
    return True


async def _try(desk: Desk, command: str, path: str, after: str, before: str) -> str:
    """How the repair ends, or nothing if it goes on."""
    edited = await desk.call("edit_file", path=path, old_string=before, new_string=after)
    if edited.error:
        return f"{path} has not changed: {output_of(edited)}"
    result = await desk.call("bash", command=command)
    if not result.error:
        return f"Changed {path}, and `{command}` now passes."
    if result.error == "permission":
        return f"Changed {path}. `{command}` was not allowed to run, so the change is untested."
    restored = await desk.call("edit_file", path=path, old_string=after, new_string=before)
    return f"`{command}` still fails, and {path} keeps the last try." if restored.error else ""
