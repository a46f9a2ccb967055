set -e
mkdir exports
