set -e
grep ERROR nightly.log
