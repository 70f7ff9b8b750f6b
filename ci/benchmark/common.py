"""Findings, and running mlir-crash on them."""

import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(ROOT / "target/release/mlir-crash")
QUIET = {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}


def finding(name: str) -> Path:
    return ROOT / "testdata/findings" / f"{name}.mlir"


def command_of(path: Path) -> list[str]:
    with path.open() as file:
        return [word for word in shlex.split(file.readline().removeprefix("// RUN:")) if word != "%s"]


def count_operations(tool: str, text: bytes) -> int | None:
    run = subprocess.run([tool, "--mlir-print-op-generic"], input=text, env=QUIET, capture_output=True, check=False)
    return len(re.findall(rb'"\w+\.[\w.]+"\(', run.stdout)) - 1 if run.returncode == 0 else None


@dataclass
class Measured:
    result: dict[str, Any]
    seconds: float
    # Of mlir-crash's own process, without the compilers.
    cpu_seconds: float
    mebibytes: int

    def milliseconds_a_test(self) -> float:
        """Of the passes only: the start and the confirmation always spawn the compiler."""
        passes = self.result["passes"]
        return float(1000 * sum(each["seconds"] for each in passes) / sum(each["tests"] for each in passes))


def measure(*arguments: str | Path) -> Measured:
    with tempfile.TemporaryFile() as stdout:
        start, peak = time.monotonic(), 0
        process = subprocess.Popen([PROGRAM, arguments[0], "--json", "--quiet", *arguments[1:]], stdout=stdout)
        own = Path(f"/proc/{process.pid}")
        while (stat := (own / "stat").read_text().split())[2] != "Z":
            if found := re.search(r"VmHWM:\s+(\d+)", (own / "status").read_text()):
                peak = int(found[1])
            time.sleep(0.01)
        seconds = time.monotonic() - start
        if process.wait() != 0:
            raise SystemExit(f"mlir-crash failed on {arguments}")
        stdout.seek(0)
        cpu_seconds = (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")
        return Measured(json.load(stdout), seconds, cpu_seconds, peak >> 10)


def reduce(path: Path, *options: str | Path, repeats: int = 3) -> Measured:
    """The run with the median time."""
    with tempfile.TemporaryDirectory() as folder:
        runs = [measure("reduce", path, "-o", Path(folder, "out.mlir"), *options) for _ in range(repeats)]
    median = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == median)


def header(*columns: str) -> None:
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
