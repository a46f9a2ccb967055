"""The routine for a change: choose the files, have each rewritten and, for a repair, try it out."""

import re
from collections.abc import Mapping
from itertools import cycle, islice, pairwise

from roost.features.coaching.desk import Desk, literal, output_of, shown
from roost.features.coaching.drafts import by_line, whole_file
from roost.features.coaching.intent import is_repair, is_wide
from roost.features.coaching.proof import command_for, essence, is_test
from roost.features.coaching.survey import MAX_FILES, Survey

TRIES = 3
REPAIR_TRIES = 8
_NAMES_LISTED = 20


async def edit(desk: Desk, survey: Survey) -> bool:
    if not all(map(survey.fits, survey.named)):
        return False
    if is_repair(desk.request) and await _repair(desk, survey):
        return True
    everywhere = _holders(desk.request, survey)
    if everywhere != survey.within_budget(everywhere):
        return False
    new = [] if everywhere else survey.new_names[-1:]
    texts = await desk.read(everywhere or survey.relevant(guess=not new))
    if not texts and not new:
        return False
    targets = new or everywhere or await _choose(desk, survey, texts)
    names = ", ".join(survey.files[:_NAMES_LISTED])
    listing = f"The folder holds: {names}\n\n" if set(survey.files) - set(texts) or len(texts) > 2 else ""
    outcomes = []
    for path in targets:
        if path in texts or path in new:
            alone = {path: texts[path]} if everywhere else texts
            outcomes.append(await _change(desk, path, alone, "" if everywhere else listing))
    desk.report("\n".join(outcomes) or "The files could not be read, so nothing has changed.")
    return True


def _holders(request: str, survey: Survey) -> list[str]:
    """For a replacement in several files: those that hold the old text."""
    term = r"[`'\"]?([\w@./:-]*\w)(?:\(\))?[`'\"]?"
    old = re.search(rf"(?i)(?:from|replace|rename|change)\s(?:\S+\s)*?{term}\s(?:to|with)\s", request)
    if not old or not (is_wide(request) or len(survey.named) != 1 or "renam" in request.lower()):
        return []
    found = survey.holding(old[1]) if old[1] not in survey.files else []
    if survey.named and not is_wide(request) and "renam" not in request.lower():
        found = [path for path in found if path in survey.named]
    return found[: MAX_FILES + 1] if len(found) > 1 else []


async def _choose(desk: Desk, survey: Survey, texts: Mapping[str, str]) -> list[str]:
    candidates = [path for path in survey.named if path in texts] or list(texts)
    pairs = (rf"{re.escape(a)}`?,? (?:and )?(?:in )?`?{re.escape(b)}" for a, b in pairwise(candidates))
    if all(re.search(pair, desk.request) for pair in pairs):  # one, or a list such as "a, b and c"
        return candidates
    grammar = f'root ::= "The file that must be changed is " {literal(*candidates)} "."'
    question = f"{shown(texts)}{desk.request}\n\nWhich file must be changed?"
    reply = await desk.draft("You edit files.", question, grammar, 60)
    return [max(candidates, key=lambda path: (path in reply, len(path)))]


async def _change(desk: Desk, path: str, texts: Mapping[str, str], preface: str) -> str:
    ways = (whole_file, by_line) if texts.get(path) else (whole_file,)
    for attempt, way in enumerate(islice(cycle(ways), TRIES)):
        if drafted := await way(desk, [path], texts, preface, vary=attempt >= len(ways)):
            after = drafted[1]
            if texts.get(path):
                result = await desk.call("edit_file", path=path, old_string=texts[path], new_string=after)
            else:
                result = await desk.call("write_file", path=path, content=after + "\n")
            if result.error:
                return f"{path} has not changed: {output_of(result)}"
            return f"{'Changed' if path in texts else 'Created'} {path}."
    return f"The model found no usable change for {path}."


async def _repair(desk: Desk, survey: Survey) -> bool:
    """Each try starts from the original, which is put back if none passes."""
    tests = [path for path in survey.named if is_test(path)] or list(filter(is_test, survey.files))
    entry = (tests or survey.named)[:1]
    paths = survey.within_budget([*survey.named, *entry, *survey.linked([*survey.named, *entry])])
    command = command_for(desk, entry[0]) if entry else None
    if not command:
        return False
    result = await desk.call("bash", command=command)
    if result.error != "business":
        return False
    texts = await desk.read(paths)
    sources = {path: text for path, text in texts.items() if text and not is_test(path)}
    if not sources:
        return False
    failure = f"{command} fails:\n{essence(output_of(result))}\n\n"
    seen = set()
    for attempt, way in enumerate(islice(cycle((whole_file, by_line)), REPAIR_TRIES)):
        if desk.steps_left < 1:
            break
        suspects = sorted(sources, key=lambda path: (path not in result.text, path not in survey.named))
        turn = attempt // 2 % len(suspects)
        context = texts if attempt // 2 % 2 else sources  # the test helps some repairs, and misleads others
        drafted = await way(desk, suspects[turn:] + suspects[:turn], context, failure, vary=attempt >= 4)
        if drafted and drafted not in seen:
            seen.add(drafted)
            if outcome := await _try(desk, command, *drafted, before=sources[drafted[0]]):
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
