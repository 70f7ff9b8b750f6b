"""A whole model under iree-compile, and scripts that use Python bindings."""

import shlex
import subprocess
import time
from pathlib import Path

from .common import QUIET, ROOT, header, reduce, row

TOOLS = ROOT / ".tools"
COMPILE = ["iree-compile", "--iree-hal-target-device=metal", "--iree-opt-data-tiling"]
COPY_PASS = "iree-codegen-gpu-distribute-shared-memory-copy"
DOWNLOAD = "import huggingface_hub as hub; print(hub.hf_hub_download('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx'))"


def imported_model() -> Path:
    path = TOOLS / "minilm.mlir"
    if not path.exists():
        onnx = subprocess.check_output([TOOLS / "python/bin/python", "-c", DOWNLOAD], text=True).strip()
        subprocess.run([TOOLS / "python/bin/iree-import-onnx", "--opset-version=17", onnx, "-o", path], check=True)
    return path


def model() -> None:
    path = imported_model()
    start = time.monotonic()
    subprocess.run([*COMPILE, path, "-o", "/dev/null"], env=QUIET, capture_output=True, check=False)
    compile_seconds, mebibytes = time.monotonic() - start, path.stat().st_size / 2**20
    print(f"{mebibytes:.0f} MiB; one plain compile takes {compile_seconds:.1f} s\n")
    header("Reproducer", "Operations", "Command", "Seconds", "In plain compiles", "Own memory over the input's")
    for name, options in [("`--single-pass`", ["--single-pass"]), ("Both", [])]:
        run = reduce(path, "-j2", *options, "--", *COMPILE, repeats=1)
        operations = f"{run.result['ops_before']} to {run.result['ops_after']}"
        times = [f"{run.seconds:.0f}", f"{run.seconds / compile_seconds:.1f}"]
        row(name, operations, shlex.split(run.result["command"])[0], *times, f"{run.mebibytes / mebibytes:.1f}")


def python() -> None:
    header("Bindings", "Operations", "Forked, ms a test", "Spawned, ms a test", "Ratio")
    drivers = ROOT / "testdata/drivers"
    scripts = [
        ("IREE", "shared-copy.mlir", TOOLS / "python", "drive_iree.py", f"builtin.module(func.func({COPY_PASS}))"),
        ("CIRCT", "soc.mlir", TOOLS / "circt", "drive_circt.py", "builtin.module(lower-seq-to-sv,export-verilog)"),
    ]
    for name, file, environment, script, pipeline in scripts:
        command: list[str | Path] = ["--", environment / "bin/python", drivers / script, "%s", pipeline]
        runs = [reduce(drivers / file, "-j1", *options, *command, repeats=1) for options in ([], ["--no-fork-server"])]
        forked, spawned = (run.milliseconds_a_test() for run in runs)
        operations = f"{runs[0].result['ops_before']} to {runs[0].result['ops_after']}"
        row(name, operations, f"{forked:.0f}", f"{spawned:.0f}", f"{forked / spawned:.2f}")
