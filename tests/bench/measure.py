"""Times labctl and a baseline in alternating pairs, and prints medians and ranges as Markdown."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
from harness import Bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labctl", type=Path, required=True, help="the binary to measure")
    parser.add_argument("--pairs", type=int, default=5, help="how many pairs of each case")
    parser.add_argument("--no-rig", action="store_true", help="leave out the cases on hosts")
    parser.add_argument("--only", action="append", choices=cases.ALL, help="run only this case")
    options = parser.parse_args()

    if "LABCTL_RIG_FENCED" not in os.environ:
        print("| What | labctl | Baseline | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    tables: list[str] = []
    for name in options.only or cases.ALL:
        if name in ("pair", "kind_up") and options.no_rig:
            continue
        if name == "kind_up" and "LABCTL_RIG_FENCED" not in os.environ:
            again = [sys.executable, "-B", __file__, f"--labctl={options.labctl}", f"--pairs={options.pairs}"]
            subprocess.run([cases.RIG, "with-kind", *again, "--only", name], check=True)
            continue
        print(f"measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(options.labctl, Path(folder), options.pairs)
            try:
                cases.ALL[name](bench)
            finally:
                bench.tear_down_all()
            tables += bench.tables
    print("", *tables, sep="\n")


if __name__ == "__main__":
    main()
