"""`python -m bench [NAME…]` runs the named benchmarks, or all of them."""

import importlib
import resource
import signal
import sys

BENCHMARKS = [
    "ingest",
    "history",
    "archive",
    "snippet",
    "san",
    "retrain",
    "promotion",
    "forecast",
    "soak",
    "faults",
    "release",
]

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}")
signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Postgres is stopped
resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
for name in sys.argv[1:] or BENCHMARKS:
    module = importlib.import_module(f"bench.{name}")
    print(f"\n{module.__doc__}\n", flush=True)
    module.run()
