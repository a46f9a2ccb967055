set -e
rm cache/*.tmp
