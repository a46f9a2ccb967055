"""A made-up project in git: committed, clean and packed, and the same every time for a given size."""

import os
import random
import shutil
import subprocess

from benchmarks.peers import saved

LONG_AGO = 1_700_000_000
INSTRUCTION = "Prices are whole cents, never floats."
SYMBOL = "shipping_fee"
CALLERS = [f"checkout_{number}.py" for number in range(10)]  # with PRICING, the files that hold SYMBOL
SCHEMAS = [f"order_{number}.proto" for number in range(10)]
PRICING = "shop/pricing.py"
COMMON_WORD = "return"

WORDS = """account batch buffer cache client config cursor event field filter handler index item layout ledger
message node option packet parser queue record report request result route schema session stream table token
user value view widget worker""".split()
SUFFIXES = [".py"] * 4 + [".ts"] * 3 + [".go", ".md", ".json"]
FILES = {
    ".gitignore": "/build/\n__pycache__/\nnode_modules/\n*.log\n.env\n",
    "AGENTS.md": f"# Shop\n\n{INSTRUCTION}\n\n"
    + "".join(f"- Code for a {word} has its tests beside it. Run them after a change.\n" for word in WORDS),
    PRICING: f'''"""What an order costs."""

FREE_FROM = 5000
FLAT_FEE = 499
TAX_PERCENT = 19


def {SYMBOL}(cents):
    return 0 if cents >= FREE_FROM else FLAT_FEE
''',
    "shop/labels.py": 'SHIPPING = "Postage"\n',
    "check.py": f"""import os

from shop import labels, pricing

assert pricing.{SYMBOL}(4000) == 0
assert pricing.{SYMBOL}(3999) == 399
assert labels.SHIPPING == "Delivery"
print(3, "checks passed in", os.readlink("/proc/self/ns/mnt"))
""",
    "price_list.py": 'from shop import pricing\n\nprint("fee", pricing.FLAT_FEE)\n',
}


class Repository:
    """Built under `parent` unless it is there from an earlier run."""

    def __init__(self, parent, size):
        self.size = size
        self.folder, self._git_copy = parent / f"files-{size}/shop", parent / f"files-{size}/git"
        if not self._git_copy.exists():
            shutil.rmtree(self.folder.parent, ignore_errors=True)
            self._build()
        self.reset()

    def git(self, *arguments):
        environ = {"PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.check_output(["git", *arguments], cwd=self.folder, env=environ, text=True)

    def revert(self):
        """Take back a turn's work, and leave an index that git can trust without reading any file."""
        self.git("clean", "-fdxq", "--exclude=/build/")
        for name in self.git("diff", "--name-only").splitlines():
            self._write(name, self.git("show", f"HEAD:{name}"))
        self.git("update-index", "--refresh")

    def reset(self):
        """Also remove what a harness left in `.git`, and read every file into the system's cache."""
        saved.restore(self.folder / ".git", self._git_copy)
        self.revert()
        self.git("grep", "--count", SYMBOL)

    def _write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (LONG_AGO, LONG_AGO))

    def _build(self):
        for name, text in _files(self.size):
            self._write(name, text)
        self.git("init", "-q", "--initial-branch=main")
        self.git("-c", "core.bigFileThreshold=1", "add", ".")  # straight into a pack
        self.git("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Start")
        self.git("repack", "-adq", "--window=0")
        unfinished = self._git_copy.with_suffix(".part")
        saved.save(self.folder / ".git", unfinished)
        unfinished.rename(self._git_copy)


def _files(size):
    """`size` files to commit, ten to a folder and 3 KB in the median, and 2% more that git ignores."""
    chance = random.Random(size)
    shapes = [
        "def {}_{}({}):",
        "    {} = {}.{}()",
        "    if {}.{} > {}:",
        "    # The {} of a {} {}.",
        "    return {}[{}.{}]",
    ]
    lines = [chance.choice(shapes).format(*chance.choices(WORDS, k=3)) + "\n" for _ in range(20_000)]
    folders = ["src", "services", "packages", "docs"]
    while len(folders) < size // 10:
        if (parent := chance.choice(folders)).count("/") < 7:
            folders.append(f"{parent}/{chance.choice(WORDS)}{len(folders)}")

    def text(name):
        length = min(int(chance.lognormvariate(4.7, 1)) + 1, 5000)
        first = chance.randrange(len(lines) - length)
        return f"# {name}\n" + "".join(lines[first : first + length])

    yield from FILES.items()
    for name in CALLERS:
        yield f"{chance.choice(folders)}/{name}", text(name) + f"fee = {SYMBOL}(total)\n"
    names = [
        f"{chance.choice(WORDS)}_{number}{chance.choice(SUFFIXES)}"
        for number in range(size - len(FILES) - len(CALLERS) - len(SCHEMAS))
    ]
    for name in SCHEMAS + names:
        yield f"{chance.choice(folders)}/{name}", text(name)
    for number in range(size // 50):
        yield f"build/part{number // 10}/bundle_{number}.js", text(number)
