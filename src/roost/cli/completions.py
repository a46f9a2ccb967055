"""`roost completions`. Each script hands the typed words back to Roost, so that it cannot go stale."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from roost.cli.suggestions import suggest

_MAX_TYPED = 2**16

# The answer is a line that says which paths fit, then a word, a tab and its description on each line.
_SCRIPTS = {
    "bash": r"""
_roost() {
  local typed=() word paths line current=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] || typed+=("$word")  # bash splits --flag=value into three words
  done
  [[ $current == = ]] && current=
  COMPREPLY=()
  {
    read -r paths
    while IFS= read -r line; do COMPREPLY+=("${line%%$'\t'*}"); done
  } < <(printf '%s\0' "${typed[@]}" "$current" | command roost completions bash --suggest 2>/dev/null)
  case $paths in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _roost roost
""",
    "zsh": r"""
_roost() {
  local -a answer offers
  answer=("${(@f)$(printf '%s\0' "${(@Q)words[2,CURRENT-1]}" "$PREFIX" |
    command roost completions zsh --suggest 2>/dev/null)}")
  if [[ $answer[1] == (files|folders) ]]; then
    compset -P 1 '--[^=]#='
    if [[ $answer[1] == files ]]; then _files; else _files -/; fi
  else
    offers=(${${answer[2,-1]%$'\t'}/$'\t'/:})
    _describe roost offers
  fi
}
compdef _roost roost
""",
    "fish": r"""
function __roost_complete
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    set -l answer (printf '%s\0' $typed[2..] "$current" |
        command roost completions fish --suggest 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l path (string replace -r -- '^--[^=]*=' '' "$current")
    switch "$answer[1]"
        case files
            string join -- \n "$flag"(__fish_complete_path "$path")
        case folders
            string join -- \n "$flag"(__fish_complete_directories "$path")
        case '*'
            string join -- \n $answer[2..]
    end
end
complete --command roost --erase
complete --command roost --no-files --arguments '(__roost_complete)'
""",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=_SCRIPTS)
    parser.add_argument("--suggest", action="store_true", help=SUPPRESS)


def run(args: Namespace) -> int:
    if not args.suggest:
        print(_SCRIPTS[args.shell].strip())
        return 0
    typed = sys.stdin.buffer.read(_MAX_TYPED).decode(errors="replace")
    *before, current = typed.removesuffix("\0").split("\0")
    found = suggest(before, current)
    print(found.paths, *(f"{word}\t{meaning}" for word, meaning in found.words.items()), sep="\n")
    return 0
