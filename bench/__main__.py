"""`python -m bench [NAME…]` runs the named benchmarks, or all of them."""

import importlib
import resource
import sys

BENCHMARKS = [
    "ingest",
    "history",
    "snippet",
    "san",
    "retrain",
    "promotion",
    "forecast",
    "soak",
    "faults",
]

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}")
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
for name in sys.argv[1:] or BENCHMARKS:
    module = importlib.import_module(f"bench.{name}")
    print(f"\n{module.__doc__}\n", flush=True)
    module.run()
