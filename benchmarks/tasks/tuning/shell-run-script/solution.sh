set -e
python3 build_number.py
