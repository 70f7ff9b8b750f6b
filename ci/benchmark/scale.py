"""How time and memory grow with the input, and with the number of findings."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .common import QUIET, ROOT, command_of, finding, header, measure, reduce, row

SMALL_FINDINGS = [
    "dead-values-declaration",
    "loop-hoisting-unreachable-alloc",
    "mem2reg-scalable-vector-fatal-error",
    "sparse-codegen-dense-convert",
    "tosa-cast-drops-rank",
]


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


def loop_seconds(files: list[Path], env: dict[str, str] | None) -> float:
    def run(path: Path) -> None:
        subprocess.run(["mlir-opt-19", *command_of(path)[1:], path], env=env, capture_output=True, check=False)

    start = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, files))
    return time.monotonic() - start


def triage() -> None:
    header("Findings", "Bugs", "Seconds", "Own MiB", "Against a plain loop", "With symbolization off")
    texts = [(ROOT / "testdata/kinds" / f"{name}.mlir").read_text() for name in SMALL_FINDINGS]
    for count in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in").mkdir()
            files = [Path(folder, "in", f"{index}.mlir") for index in range(count)]
            for index, path in enumerate(files):
                path.write_text(texts[index % len(texts)].replace("@", f"@n{index}_"))
            options = ["--tool", "mlir-opt-19", "--no-reduce", "-j2"]
            run = measure("triage", Path(folder, "in"), "-o", Path(folder, "out"), *options)
            # The loop's time is in proportion to the files, so a sample does.
            ratios = [loop_seconds(files[:100], env) * count / 100 / run.seconds for env in (None, QUIET)]
        bugs = len(run.result["buckets"])
        row(f"{count:,}", bugs, f"{run.seconds:.1f}", run.mebibytes, *(f"{ratio:.1f}x" for ratio in ratios))
