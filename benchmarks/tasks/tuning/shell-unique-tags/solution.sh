set -e
sort -u tags.txt > unique.txt
