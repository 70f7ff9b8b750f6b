"""Wrong output, in plain runs of its two pipelines."""

import re
import shlex
import statistics
import subprocess
import time
from pathlib import Path

from .common import ROOT, header, reduce, row


def plain_seconds(path: Path) -> float:
    lines = re.findall(r"RUN: (.*) > %t", path.read_text())
    times = []
    for _ in range(5):
        start = time.monotonic()
        for line in lines:
            subprocess.run(["sh", "-c", line.replace("%s", shlex.quote(str(path)))], capture_output=True, check=True)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def miscompiles() -> None:
    header("Program", "Operations", "Runs of a stage", "Seconds", "In plain runs")
    for name in ["data-copy", "fusion", "invariant-motion", "tiling"]:
        path = ROOT / "testdata/wrong" / f"{name}.mlir"
        plain, run = plain_seconds(path), reduce(path, "-j2", "--trust", repeats=1)
        operations = f"{run.result['ops_before']:,} to {run.result['ops_after']}"
        row(name, operations, f"{run.result['tests']:,}", f"{run.seconds:.0f}", f"{run.seconds / plain:.0f}")
