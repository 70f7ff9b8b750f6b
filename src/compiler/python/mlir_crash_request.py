"""What the hooks for each kind of bindings share."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NoReturn

# An object of the bindings. Each package has a copy of its own, so there is no type to import.
Native = Any


class PrintRequest:
    """The words of the mode `print`, which are flags as for `mlir-opt` and the input."""

    def __init__(self, words: list[str]) -> None:
        self.is_generic = "--mlir-print-op-generic" in words
        self.has_locations = "--mlir-print-debuginfo" in words
        self.passes = [word[2:] for word in words if word.startswith("--") and not word.startswith("--mlir-print-")]
        self.inputs = [Path(word) for word in words if not word.startswith("--")]

    def is_input(self, source: str | bytes | os.PathLike[str]) -> bool:
        """Whether a parser has been given the input, by its path or as text."""
        data = source if isinstance(source, bytes) else os.fspath(source).encode()
        return all(data.strip() in (bytes(path), path.read_bytes().strip()) for path in self.inputs)


def finish(text: str) -> NoReturn:
    """Prints the answer and ends the script where it is."""
    with open(1, "w", encoding="utf-8", closefd=False) as stdout:
        stdout.write(text)
    os._exit(0)


def write_reproducer(file: Path, ir: str, pipeline: str) -> None:
    """Writes the file as MLIR's pass manager would."""
    block = f"external_resources: {{mlir_reproducer: {{pipeline: {json.dumps(pipeline)}}}}}"
    file.write_text(f"{ir}\n{{-# {block} #-}}\n", encoding="utf-8")
