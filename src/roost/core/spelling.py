"""Repairs an argument's name where a model has used another harness's. Rules and hooks see the result."""

from roost.protocol.messages import Json

_SPELLINGS = {
    "path": ("filepath", "filename", "file"),
    "content": ("contents", "text", "filetext"),
    "old_string": ("oldstr", "oldtext", "old"),
    "new_string": ("newstr", "newtext", "new"),
    "command": ("cmd",),
    "pattern": ("regex", "query"),
}


def respelled(arguments: Json, schema: Json) -> Json:
    """Only a required argument that is missing is filled, and only from the one unknown name that fits."""
    required, known = schema.get("required"), schema.get("properties")
    if not (isinstance(required, list) and isinstance(known, dict)):
        return arguments
    for name in required:
        if isinstance(name, str) and name not in arguments:
            fitting = (_squeezed(name), *_SPELLINGS.get(name, ()))
            found = [key for key in arguments if key not in known and _squeezed(key) in fitting]
            if len(found) == 1:
                arguments = {name if key in found else key: value for key, value in arguments.items()}
    return arguments


def _squeezed(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
