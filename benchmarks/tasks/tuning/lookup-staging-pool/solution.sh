set -e
grep -A3 '^staging' environments.yaml | tail -n 1
