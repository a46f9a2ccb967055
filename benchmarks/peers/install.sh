#!/bin/bash
# Installs the harnesses under $PEERS. Needs micromamba. No npm lifecycle script is run.
#   install.sh         everything, with Roost from this checkout
#   install.sh roost   only Roost, again
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${PEERS:?Set PEERS to the folder to install in}"
cd "$PEERS"
export PATH=$PWD/_rt/bin:$PATH

conda_forge() { [ -d "$1" ] || micromamba create -y -q -p "$PWD/$1" --override-channels -c conda-forge "${@:2}"; }
peer() { npm install --silent --prefix "$1" --save-exact --ignore-scripts --no-audit --no-fund "$2"; }

conda_forge _rt python=3.12 nodejs=24
conda_forge _search ripgrep=15.2.0 fd-find=10.4.2
if [ "${1:-}" != roost ]; then
    peer pi @earendil-works/pi-coding-agent@1.11.0
    peer codex @openai/codex@0.177.4
    peer opencode opencode-ai@1.19.5
fi

# pip builds the wheel, installs it and compiles its bytecode.
[ -d roost ] || python -m venv roost
roost/bin/pip install --quiet --compile "$checkout"
git -C "$checkout" describe --always --dirty --exclude '*' > roost/commit
echo "Roost $(cat roost/commit) is installed."
