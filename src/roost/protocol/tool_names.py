"""Other tools' spellings of Roost's tool names."""

_SPELLINGS = {
    "read_file": ("file_read", "Read"),
    "write_file": ("file_write", "Write"),
    "edit_file": ("file_edit", "Edit", "MultiEdit"),
    "list_files": ("directory_list", "LS"),
    "glob": ("Glob",),
    "grep": ("grep_search", "Grep"),
    "bash": ("run_shell", "execute_command", "Bash"),
    "tool_search": ("ToolSearch",),
    "skill": ("use_skill", "Skill"),
    "agent": ("Task", "Agent"),
    "todo_write": ("TodoWrite",),
    "web_fetch": ("WebFetch",),
    "web_search": ("WebSearch",),
}
_CANONICAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def canonical(name: str) -> str:
    return _CANONICAL.get(name, name)
