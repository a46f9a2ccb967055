set -e
cat north.csv > all.csv
tail -n +2 south.csv >> all.csv
