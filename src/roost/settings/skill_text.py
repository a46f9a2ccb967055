"""A skill's file, as the parts that an editor shows."""

from typing import Any

import yaml
from msgspec import Struct

from roost.protocol.errors import UsageError
from roost.settings.front_matter import split


class SkillText(Struct, kw_only=True):
    prompt: str
    description: str | None = None
    license: str | None = None

    @staticmethod
    def parse(text: str) -> "SkillText":
        fields, body = split(text)
        about, terms = (str(fields.get(key) or "") or None for key in ("description", "license"))
        return SkillText(prompt=body.strip(), description=about, license=terms)

    def shown(self, name: str) -> dict[str, Any]:
        return {"name": name, "description": self.description, "prompt": self.prompt, "license": self.license}

    def file(self, name: str, fields: dict[str, Any]) -> str:
        """`fields` is the old front matter, which may hold limits such as `allowed-tools`."""
        if not self.prompt.strip():
            raise UsageError(f"The skill {name[:80]!r} needs a `prompt`.")
        given = {key: text for key, text in self.shown(name).items() if key != "prompt" and text is not None}
        given = {key: " ".join(text.split()) for key, text in given.items()}
        head = yaml.safe_dump(
            {"name": name} | fields | given, sort_keys=False, allow_unicode=True, width=4096
        )
        return f"---\n{head}---\n\n{self.prompt.strip()}\n"
