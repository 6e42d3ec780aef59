"""`python -m ci.bench [NAME ...]`"""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

names = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"
]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"no benchmark is named {', '.join(unknown)}. Known: {', '.join(names)}.")
name, *others = sys.argv[1:] or names
if others:
    # A process for each: a child's peak memory begins at the size of its parent.
    failed = [it for it in (name, *others) if subprocess.call([sys.executable, "-m", "ci.bench", it])]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
print(name, flush=True)
for line in importlib.import_module(f"ci.bench.{name}").measure(small=False):
    print(f"  {line}", flush=True)
