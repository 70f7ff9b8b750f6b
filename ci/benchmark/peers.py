"""mlir-crash beside other reducers. They get 100 times its time, two jobs, and a test with symbolization off."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from .common import ROOT, command_of, count_operations, finding, header, reduce, row
from .plot import Series, plot

# Each finding with a function that its trace must name.
FINDINGS = {
    "gpu-to-llvm": "TypeConverter::isLegal",
    "int-range": "visitNonControlFlowArguments",
    "affine-for-fold": "AffineForOp::fold",
}
PEERS = ["Shrink Ray", "C-Vise", "mlir-reduce"]


def prepare(peer: str, name: str, work: Path) -> tuple[list[str], Path]:
    """The peer's command, and the file that holds its best result."""
    command, source, test = command_of(finding(name)), work / "case.mlir", work / "test.sh"
    source.write_text(finding(name).read_text().split("\n", 1)[1])
    # mlir-reduce wants the opposite exit status from the others.
    test.write_text(
        f"#!/bin/sh\n{'! ' if peer == 'mlir-reduce' else ''}LLVM_DISABLE_SYMBOLIZATION=1 timeout -s KILL 10"
        f' {shlex.join(command)} "${{1:-case.mlir}}" 2>&1 >/dev/null | grep -q {shlex.quote(FINDINGS[name])}\n'
    )
    test.chmod(0o755)
    if peer == "Shrink Ray":
        options = "--ui basic --no-llm --no-history --no-restart --parallelism 2 --input-type basename"
        return ["shrinkray", *options.split(), str(test), source.name], source
    if peer == "C-Vise":
        return ["cvise", "--not-c", "-n", "2", "--tidy", "--skip-key-off", str(test), source.name], source
    tool, output = command[0].replace("mlir-opt", "mlir-reduce"), work / "out.mlir"
    return [tool, source.name, f"-reduction-tree=traversal-mode=0 test={test}", "-o", str(output)], output


def watch(peer: str, name: str, limit: float) -> Series:
    """The number of operations over time, up to the peer's end or the limit."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, open(os.devnull, "r+") as null:
        command, result = prepare(peer, name, Path(folder))
        versions, start, env = [(0.0, finding(name).read_bytes())], time.monotonic(), {**os.environ, "TMPDIR": folder}
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=null, stdout=null, stderr=null, start_new_session=True
        )
        while process.poll() is None and time.monotonic() - start < limit:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(max(0.2, (time.monotonic() - start) / 10))
            if result.exists() and (text := result.read_bytes()):
                versions.append((time.monotonic() - start, text))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        end = time.monotonic() - start
    counts = [(seconds, count_operations(command_of(finding(name))[0], text)) for seconds, text in versions]
    series = [(seconds, count) for seconds, count in counts if count is not None]
    # A peer that writes its result only at its end has left the input as it was, if it is stopped.
    return [*series, (end, series[-1][1])]


def race() -> None:
    header("Finding", "Operations", "mlir-crash", *PEERS)
    charts = {}
    for name in FINDINGS:
        ours = reduce(finding(name), "-j2")
        history = [(0.0, ours.result["ops_before"]), *ours.result["history"], (ours.seconds, ours.result["ops_after"])]
        charts[name] = {"mlir-crash": history} | {peer: watch(peer, name, ours.seconds * 100) for peer in PEERS}
        ends = (charts[name][peer][-1] for peer in PEERS)
        peers = (f"{operations} after {seconds:.3g} s" for seconds, operations in ends)
        row(name, ours.result["ops_before"], ours.result["ops_after"], *peers)
    (ROOT / "docs/size-over-time.svg").write_text(plot(charts))
