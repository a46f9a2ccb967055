# Cached bytecode could hide an edit made within the same second.
python3 -E -B -X pycache_prefix=/nonexistent - <<'EOF'
from temperature import to_celsius, to_fahrenheit

for celsius, fahrenheit in [(0, 32), (100, 212), (-40, -40), (37.5, 99.5)]:
    assert abs(to_celsius(fahrenheit) - celsius) < 1e-6
    assert abs(to_fahrenheit(celsius) - fahrenheit) < 1e-6
EOF
