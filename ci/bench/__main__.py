"""`python -m ci.bench [NAME ...]`"""

import importlib
import pkgutil
import sys
from pathlib import Path

names = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"
]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"no benchmark is named {', '.join(unknown)}. Known: {', '.join(names)}.")
for name in sys.argv[1:] or names:
    print(name, flush=True)
    for line in importlib.import_module(f"ci.bench.{name}").measure(small=False):
        print(f"  {line}", flush=True)
