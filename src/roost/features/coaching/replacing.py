"""The routine for one text that becomes another in several files. The model only picks the two."""

import re

from roost.features.coaching.desk import Desk, literal, output_of
from roost.features.coaching.intent import is_replacement, words
from roost.features.coaching.survey import Survey

_TERM = re.compile(
    r"`([^`\n]+?)(?:\(\))?`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'|((?:[A-Z]\w+ )+[A-Z]\w+|\w[\w@./:-]*\w)"
)


async def replace_everywhere(desk: Desk, survey: Survey) -> bool:
    if not is_replacement(desk.request):
        return False
    found = dict.fromkeys("".join(groups) for groups in _TERM.findall(desk.request))
    terms = [term for term in found if words(term) and term not in survey.files]
    olds = [term for term in terms if len(survey.holding(_whole(term))) > 1]
    if not (olds and survey.is_complete):
        return False
    grammar = f'root ::= "Replace `" {literal(*olds)} "` with `" {literal(*terms)} "`."'
    question = f"{desk.request}\n\nWhich old text must be replaced, and with which new text?"
    pair = re.search(r"`(.+)` with `(.+)`", await desk.draft("You edit files.", question, grammar, 80))
    if pair is None or pair[1] not in olds or pair[2] not in terms or pair[1] == pair[2]:
        return False
    old, outcomes = _whole(pair[1]), []
    for path, before in (await desk.read(survey.holding(old))).items():
        after = old.sub(pair[2].replace("\\", r"\\"), before)
        result = await desk.call("edit_file", path=path, old_string=before, new_string=after)
        outcomes.append(f"{path}: {output_of(result)}" if result.error else f"Changed {path}.")
    desk.report("\n".join([f"`{pair[1]}` becomes `{pair[2]}`.", *outcomes]))
    return True


def _whole(term: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(term)}(?!\w)")
