"""Triage of a campaign as a grammar-based fuzzer makes it: each finding is one long function with one trigger."""

import random
import subprocess
import tempfile
import time
from pathlib import Path

from .common import QUIET, command_of, header, measure, row

COMPILER = "mlir-opt-16"
FINDINGS_OF_EACH_BUG = 8
MOST_TRIES = 100
FOLDING_PASSES = ["canonicalize", "sccp", "convert-arith-to-llvm", "convert-math-to-llvm", "lower-affine"]
OTHER_PASSES = ["cse", "symbol-dce", "control-flow-sink", "loop-invariant-code-motion", "topological-sort"]

# For each real bug: IR that sets it off, in which N is a small number; and the passes of which it needs one.
BUGS = {
    "write past a vector": (
        """%lane = arith.constant 1N : index
        %lanes = arith.constant dense<7> : vector<Nxi32>
        %one = arith.constant 1 : i32
        %bad = vector.insertelement %one, %lanes[%lane : index] : vector<Nxi32>
        vector.print %bad : vector<Nxi32>""",
        FOLDING_PASSES,
    ),
    "read past a vector": (
        """%lane = arith.constant N00000000 : index
        %lanes = arith.constant dense<[1, N]> : vector<2xi32>
        %bad = vector.extractelement %lanes[%lane : index] : vector<2xi32>
        vector.print %bad : i32""",
        FOLDING_PASSES,
    ),
    "quotient of zero": (
        """%some = arith.constant N : index
        %bad = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%some)[%zero]
        vector.print %bad : index""",
        FOLDING_PASSES,
    ),
    "subscript modulo zero": (
        """affine.for %at = 0 to N {
          %bad = affine.load %buffer[%at mod 0] : memref<16xi32>
          affine.store %bad, %buffer[%at] : memref<16xi32>
        }""",
        ["affine-parallelize", "affine-simplify-structures"],
    ),
    "loop that never runs": (
        """affine.for %at = N to N {
          vector.print %at : index
        }""",
        ["buffer-hoisting", "buffer-loop-hoisting"],
    ),
}


def statement(rng: random.Random, number: int) -> str:
    """Defines the value of this number from those before it."""
    left, right = (f"%v{rng.randrange(max(0, number - 20), number)}" for _ in range(2))
    own = f"%v{number}"
    return rng.choice(
        [
            f"{own} = arith.{rng.choice(['addi', 'muli', 'xori', 'minsi'])} {left}, {right} : i32",
            f"{own} = math.ctlz {left} : i32",
            f"{own} = arith.select %flag, {left}, {right} : i32",
            f"memref.store {left}, %buffer[%zero] : memref<16xi32>\n"
            f"{own} = memref.load %buffer[%zero] : memref<16xi32>",
            f"{own}_all = vector.splat {left} : vector<4xi32>\n"
            f"{own} = vector.reduction <add>, {own}_all : vector<4xi32> into i32",
            f"{own} = scf.if %flag -> i32 {{\nscf.yield {left} : i32\n}} else {{\nscf.yield {right} : i32\n}}",
        ]
    )


def finding(rng: random.Random, trigger: str, passes: list[str]) -> str:
    body = [statement(rng, number) for number in range(1, rng.randrange(500, 1500))]
    body.insert(rng.randrange(len(body)), trigger.replace("N", str(rng.randrange(2, 10))))
    flags = [*rng.sample(OTHER_PASSES, 3), rng.choice(passes)]
    rng.shuffle(flags)
    lines = [
        f"// RUN: {COMPILER} --{' --'.join(flags)} %s",
        "func.func @fuzzed(%v0: i32, %flag: i1, %buffer: memref<16xi32>) {",
        "%zero = arith.constant 0 : index",
    ]
    return "\n".join([*lines, *body, "return", "}", ""])


def crashes(path: Path, env: dict[str, str] | None) -> bool:
    return subprocess.run([*command_of(path), path], env=env, capture_output=True, check=False).returncode < 0


def write_campaign(rng: random.Random, folder: Path) -> dict[str, str]:
    """Returns the bug of each file."""
    truth: dict[str, str] = {}
    for bug, (trigger, passes) in BUGS.items():
        for _ in range(FINDINGS_OF_EACH_BUG):
            path = folder / f"{len(truth)}.mlir"
            # A misuse of memory does not crash in every program.
            for _ in range(MOST_TRIES):
                path.write_text(finding(rng, trigger, passes))
                if crashes(path, QUIET):
                    break
            else:
                raise SystemExit(f"this {COMPILER} lacks the bug: {bug}")
            truth[path.name] = bug
    return truth


def loop_seconds(folder: Path) -> float:
    start = time.monotonic()
    for path in folder.iterdir():
        crashes(path, None)
    return time.monotonic() - start


def triage() -> None:
    header("Seed", "Buckets", "Mixed", "Findings in none", "Most operations", "Seconds", "In plain loops")
    for seed in (1, 2, 3):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name, "in")
            folder.mkdir()
            truth = write_campaign(random.Random(seed), folder)
            run = measure("triage", folder, "-o", Path(name, "out"), "-j2")
            loops = run.seconds / loop_seconds(folder)
        buckets = run.result["buckets"]
        mixed = sum(len({truth[Path(path).name] for path in bucket["inputs"]}) > 1 for bucket in buckets)
        lost = len(truth) - sum(bucket["count"] for bucket in buckets)
        most = max(bucket["ops_after"] for bucket in buckets)
        row(seed, len(buckets), mixed, lost, most, f"{run.seconds:.0f}", f"{loops:.1f}")
