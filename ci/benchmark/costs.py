"""What a reduction costs: in plain runs of the compiler, for each test, and with more jobs."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from .common import QUIET, command_of, finding, header, reduce, row

FINDINGS = [
    "vector-to-gpu",
    "transform-interpreter",
    "gpu-to-llvm",
    "int-range",
    "full-unroll",
    "double-free",
    "affine-for-fold",
]


def plain_seconds(path: Path, env: dict[str, str] | None = None) -> float:
    times = []
    for _ in range(5):
        start = time.monotonic()
        try:
            subprocess.run([*command_of(path), path], env=env, capture_output=True, timeout=3, check=False)
        except subprocess.TimeoutExpired:
            # After a heap abort, LLVM's symbolization can block for ever.
            return plain_seconds(path, QUIET)
        times.append(time.monotonic() - start)
    return statistics.median(times)


def speed() -> None:
    header("Finding", "Operations", "Tests", "Seconds", "In plain runs", "In plain runs without symbolization")
    ratios = []
    quiet_ratios = []
    for name in FINDINGS:
        run = reduce(finding(name), "-j2")
        ratios.append(run.seconds / plain_seconds(finding(name)))
        quiet_ratios.append(run.seconds / plain_seconds(finding(name), QUIET))
        operations = f"{run.result['ops_before']} to {run.result['ops_after']}"
        row(name, operations, run.result["tests"], f"{run.seconds:.1f}", f"{ratios[-1]:.1f}", f"{quiet_ratios[-1]:.1f}")
    row("geometric mean", "", "", "", *(f"{statistics.geometric_mean(each):.1f}" for each in (ratios, quiet_ratios)))


def fork_server() -> None:
    header("Finding", "Forked, ms a test", "Spawned, ms a test", "Ratio")
    for name in ["vector-to-gpu", "gpu-to-llvm", "int-range"]:
        runs = [reduce(finding(name), "-j1", *options) for options in ([], ["--no-fork-server"])]
        forked, spawned = (run.milliseconds_a_test() for run in runs)
        row(name, f"{forked:.1f}", f"{spawned:.1f}", f"{forked / spawned:.2f}")


def jobs() -> None:
    header("Finding", "Seconds with -j 1", "Seconds with -j 2", "Speed-up")
    for name in ["vector-to-gpu", "gpu-to-llvm", "full-unroll"]:
        with tempfile.TemporaryDirectory() as folder:
            slow = Path(folder, "slow-opt")
            slow.write_text(f'#!/bin/sh\nsleep 0.1\nexec {command_of(finding(name))[0]} "$@"\n')
            slow.chmod(0o755)
            options: list[str | Path] = ["--tool", slow, "--no-fork-server"]
            one, two = (reduce(finding(name), jobs, *options, repeats=1).seconds for jobs in ("-j1", "-j2"))
        row(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")
