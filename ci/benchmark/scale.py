"""How time and memory grow with the input."""

import os
import subprocess
import tempfile
from pathlib import Path

from .common import command_of, finding, header, reduce, row


def as_nested_module(path: Path) -> str:
    printer = ["mlir-opt-19", "--mlir-print-local-scope", str(path)]
    return subprocess.run(printer, capture_output=True, text=True, check=True).stdout + "\n"


def operations() -> None:
    header("Operations", "Own CPU seconds", "Own MiB", "Seconds", "Tests")
    crash, filler = as_nested_module(finding("gpu-to-llvm")), as_nested_module(finding("affine-for-fold"))
    for size in (2_000, 20_000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            path, copies = Path(folder, "large.mlir"), (size - 494) // 218
            path.write_text(filler * (copies // 3) + crash + filler * (copies - copies // 3))
            run = reduce(path, "-j2", "--", *command_of(finding("gpu-to-llvm")), repeats=1)
        operations = f"{run.result['ops_before']:,} to {run.result['ops_after']}"
        row(operations, f"{run.cpu_seconds:.2f}", run.mebibytes, f"{run.seconds:.1f}", run.result["tests"])


def data() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, ty = Path(folder, "model.mlir"), "memref<1250000xf32>"
        with path.open("w") as file:
            file.write(finding("gpu-to-llvm").read_text())
            for index in range(10):
                file.write(f'memref.global @w{index} : {ty} = dense<"0x{os.urandom(5_000_000).hex()}">\n')
                file.write(f"memref.global @r{index} : {ty} = dense_resource<b{index}>\n")
            blobs = ",".join(f'b{index}: "0x04000000{os.urandom(5_000_000).hex()}"' for index in range(10))
            file.write(f"{{-# dialect_resources: {{builtin: {{{blobs}}}}} #-}}\n")
        run, size = reduce(path, "-j2", repeats=1), path.stat().st_size / 2**20
    header("Input MiB", "Tests to shed the data", "Own MiB", "Ratio", "Seconds")
    tests = run.result["passes"][0]["tests"]
    row(f"{size:.0f}", tests, run.mebibytes, f"{run.mebibytes / size:.1f}", f"{run.seconds:.1f}")
