"""`make bench` runs every benchmark; `make bench ARGS="auto models"` runs some."""

import subprocess
import sys

ALL = [
    "sizes",
    "auto",
    "processors",
    "methods",
    "models",
    "sources",
    "ranges",
    "positions",
    "unfolding",
    "constraints",
    "neighbours",
    "analyses",
    "designs",
    "null_designs",
    "calibration",
    "graphs",
    "scale",
    "points",
    "projections",
    "interfaces",
    "features",
    "service",
    "throughput",
    "reading",
    "formats",
    "encodings",
    "jobs",
    "finding",
    "plots",
]

for name in sys.argv[1:] or ALL:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
