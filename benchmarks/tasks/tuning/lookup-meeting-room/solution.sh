set -e
grep Budget schedule.md
