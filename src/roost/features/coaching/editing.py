"""The routine for a change: choose the files, and have each rewritten."""

import re
from collections.abc import Mapping
from itertools import pairwise

from roost.features.coaching.desk import Desk, literal, output_of, shown
from roost.features.coaching.drafts import at_the_end, by_line, whole_file
from roost.features.coaching.intent import only_adds
from roost.features.coaching.merging import loses_text, undo_stray_changes
from roost.features.coaching.survey import Survey


async def edit(desk: Desk, survey: Survey) -> bool:
    new = survey.new_names[-1:]
    texts = await desk.read(survey.relevant(guess=not new))
    if not (texts or new) or not all(path in texts for path in survey.named):
        return False
    listing = survey.listing if set(survey.files) - set(texts) or len(texts) > 2 else ""
    targets = new or await _choose(desk, survey, texts)
    desk.report("\n".join([await _change(desk, path, texts, listing) for path in targets]))
    return True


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
    before = texts.get(path)
    after = await whole_file(desk, path, texts, preface)
    if before and only_adds(desk.request) and (after is None or loses_text(before, after)):
        after = await at_the_end(desk, path, texts, preface)
    elif before and after:
        after = undo_stray_changes(before, after, desk.request)
    elif before:
        after = await by_line(desk, path, texts, preface, set())
    after = after or await whole_file(desk, path, texts, preface, vary=True)
    if after is None:
        return f"The model found no usable change for {path}."
    if before:
        result = await desk.call("edit_file", path=path, old_string=before, new_string=after)
    else:
        result = await desk.call("write_file", path=path, content=after + "\n")
    if result.error:
        return f"{path} has not changed: {output_of(result)}"
    return f"{'Created' if before is None else 'Changed'} {path}."
