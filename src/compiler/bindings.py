"""Runs a user's script, and steps in where that uses MLIR's Python bindings.

    python bindings.py [-m | -c] SCRIPT ARGUMENTS... [--mlir-crash MODE WORDS...]

    no mode                   Ends as soon as the script has. This is for fork servers.
    describe                  Prints, as JSON, what the script has imported when it ends.
    print FLAGS... [INPUT]    Prints the IR as soon as the script has parsed it, and ends there.
    capture FILE FLAGS...     Keeps a reproducer in FILE for as long as a pass manager runs. A `*-compile` that the
                              script starts gets the flags, which have it write one there.

The script makes the context, so we need not know which package it uses, or how that registers its dialects.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib.machinery
import json
import os
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

# An object of the bindings. Each package has a copy of its own, so there is no type to import.
Native = Any

SYNTAX_FLAGS = {"--mlir-print-op-generic": "print_generic_op_form", "--mlir-print-debuginfo": "enable_debug_info"}


def finish(text: str) -> NoReturn:
    with open(1, "w", encoding="utf-8", closefd=False) as stdout:
        stdout.write(text)
    os._exit(0)


def when_loaded(patch: Callable[[Native], None]) -> None:
    """Calls `patch` with the native module of the bindings, whichever package it is in."""
    load = importlib.machinery.ExtensionFileLoader.exec_module

    def load_and_patch(loader: Native, module: Native) -> None:
        load(loader, module)
        if hasattr(module, "ir") and hasattr(module, "passmanager"):
            patch(module)

    importlib.machinery.ExtensionFileLoader.exec_module = load_and_patch  # type: ignore[assignment,method-assign]


def print_when_parsed(mlir: Native, words: list[str]) -> None:
    syntax = {SYNTAX_FLAGS[word]: True for word in words if word in SYNTAX_FLAGS}
    passes = [word[2:] for word in words if word.startswith("--") and word not in SYNTAX_FLAGS]
    inputs = [Path(word) for word in words if not word.startswith("--")]

    def is_input(source: str | bytes) -> bool:
        data = source.encode() if isinstance(source, str) else source
        return all(data.strip() in (bytes(path), path.read_bytes().strip()) for path in inputs)

    def wrap(parse: Callable[..., Native]) -> Native:
        def parse_and_print(source: str | bytes, *arguments: object, **options: object) -> Native:
            parsed = parse(source, *arguments, **options)
            if not is_input(source):
                return parsed
            if passes:
                pipeline = f"builtin.module({','.join(passes)})"
                mlir.passmanager.PassManager.parse(pipeline, parsed.context).run(parsed.operation)
            finish(parsed.operation.get_asm(**syntax))

        return staticmethod(parse_and_print)

    for owner, name in [(mlir.ir.Module, "parse"), (mlir.ir.Module, "parseFile"), (mlir.ir.Operation, "parse")]:
        if hasattr(owner, name):
            setattr(owner, name, wrap(getattr(owner, name)))


def capture_each_run(mlir: Native, reproducer: Path) -> None:
    run = mlir.passmanager.PassManager.run

    def capture_and_run(manager: Native, target: Native, *arguments: object, **options: object) -> Native:
        ir = target.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
        pipeline = str(manager)
        if pipeline.startswith("any("):
            pipeline = target.operation.name + pipeline[len("any") :]
        block = f"external_resources: {{mlir_reproducer: {{pipeline: {json.dumps(pipeline)}}}}}"
        reproducer.write_text(f"{ir}\n{{-# {block} #-}}\n", encoding="utf-8")
        result = run(manager, target, *arguments, **options)
        reproducer.unlink()
        return result

    mlir.passmanager.PassManager.run = capture_and_run


def add_to_drivers(flags: list[str]) -> None:
    def on_event(event: str, details: tuple[Native, ...]) -> None:
        # Python announces a new process with the very list that it then starts.
        if event == "subprocess.Popen" and isinstance(details[1], list) and str(details[1][0]).endswith("-compile"):
            details[1].extend(flag for flag in flags if flag not in details[1])

    sys.addaudithook(on_event)


def describe() -> dict[str, object]:
    from importlib import metadata

    files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    folders = {Path(file).parent for file in files if isinstance(file, str)}
    homes = sorted(folder / "_mlir_libs" for folder in folders if (folder / "_mlir_libs").is_dir())
    tools = [tool for home in homes for tool in sorted(home.glob("*-opt"))]
    # The launcher that pip installs is the name that people know it by.
    launchers = [Path(sys.prefix, "bin", tool.name) for tool in tools if Path(sys.prefix) in tool.parents]
    owners = []
    for package in metadata.distributions():
        libraries = [package.locate_file(file) for file in package.files or [] if file.suffix == ".so"]
        if any(Path(str(library)).parent in homes for library in libraries):
            owners.append(f"{package.name} {package.version}")
    return {
        "libraries": [str(library) for home in homes for library in sorted(home.glob("*.so*"))],
        "opt_tool": next((str(tool) for tool in launchers + tools if tool.is_file()), None),
        "version": ", ".join(owners),
    }


def run_script(words: list[str]) -> None:
    sys.path[0] = "" if words[0] in ("-m", "-c") else str(Path(words[0]).resolve().parent)
    if words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    elif words[0] == "-c":
        sys.argv = ["-c", *words[2:]]
        exec(words[1], {"__name__": "__main__"})
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")


def run_without_teardown(script: list[str]) -> None:
    """In a fork, taking the interpreter apart and quoting a traceback's source cost ten times what a test does."""
    status = 1

    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(ValueError):
                stream.flush()
        os._exit(status)

    def show(kind: type[BaseException], error: BaseException, _: object) -> None:
        sys.stderr.writelines(["Traceback (most recent call last):\n", *traceback.format_exception_only(kind, error)])

    # The first to be registered runs last, after the script's threads and its own handlers.
    atexit.register(leave)
    sys.excepthook = show
    try:
        run_script(script)
        status = 0
    except SystemExit as request:
        status = request.code if isinstance(request.code, int) else int(request.code is not None)
        raise


def main() -> None:
    if "--mlir-crash" not in sys.argv:
        return run_without_teardown(sys.argv[1:])
    end = sys.argv.index("--mlir-crash")
    script, (mode, *words) = sys.argv[1:end], sys.argv[end + 1 :]
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    if mode == "print":
        when_loaded(lambda mlir: print_when_parsed(mlir, words))
    elif mode == "capture":
        when_loaded(lambda mlir: capture_each_run(mlir, Path(words[0])))
        add_to_drivers(words[1:])
    try:
        run_script(script)
    finally:
        if mode == "describe":
            finish(json.dumps(describe()))


main()
