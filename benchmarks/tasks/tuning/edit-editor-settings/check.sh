python3 -I - <<'EOF'
import json
from pathlib import Path

found = json.loads(Path("editor.json").read_text())
assert found == {"theme": "dark", "fontSize": 16, "tabSize": 4, "wordWrap": True}
EOF
