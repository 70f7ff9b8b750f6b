"""Runs a user's script, and steps in where that uses MLIR's Python bindings.

    python mlir_crash_helper.py [-m | -c] SCRIPT ARGUMENTS... [--mlir-crash MODE WORDS...]

    no mode                   Ends as soon as the script has. This is for fork servers.
    describe                  Prints, as JSON, what the script has imported when it ends.
    print FLAGS... [INPUT]    Prints the IR as soon as the script has parsed it, and ends there.
    capture FILE FLAGS...     Keeps a reproducer in FILE for as long as a pass manager runs. A `*-compile` that the
                              script starts gets the flags, which have it write one there. Where there is no opt
                              tool, a program that runs the pass goes beside FILE, with the extension `.py`.

The script makes the context, so we need not know which package it uses, or how that registers its dialects.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib.machinery
import json
import linecache
import os
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

import mlir_crash_triton
import mlir_crash_upstream
from mlir_crash_request import Native, PrintRequest, finish


def when_loaded(patch: Callable[[Native, Native], object]) -> None:
    """Calls `patch` with our hooks for the bindings and with their native module, whichever package it is in."""
    load = importlib.machinery.ExtensionFileLoader.exec_module

    def load_and_patch(loader: Native, module: Native) -> None:
        load(loader, module)
        for hooks in (mlir_crash_upstream, mlir_crash_triton):
            if hooks.is_native_module(module):
                patch(hooks, module)

    importlib.machinery.ExtensionFileLoader.exec_module = load_and_patch  # type: ignore[assignment,method-assign]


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
    triton = sys.modules.get(mlir_crash_triton.NATIVE_MODULE)
    if triton:
        homes.append(Path(str(triton.__file__)).parent)
    tools = [tool for home in homes for tool in sorted(home.glob("*-opt"))]
    # The launcher that pip installs is the name that people know it by.
    launchers = [Path(sys.prefix, "bin", tool.name) for tool in tools if Path(sys.prefix) in tool.parents]
    owners = []
    for package in metadata.distributions():
        libraries = [package.locate_file(file) for file in package.files or [] if file.suffix == ".so"]
        if any(Path(str(library)).parent in homes for library in libraries):
            owners.append(f"{package.name} {package.version}")
    binaries = [binary for home in homes for pattern in ("*.so*", "*.dylib") for binary in sorted(home.glob(pattern))]
    return {
        "libraries": [str(binary) for binary in binaries],
        "opt_tool": next((str(tool) for tool in launchers + tools if tool.is_file()), None),
        "can_replay": triton is not None,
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


def show_briefly(kind: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
    """Prints a traceback without our own frames. Only its last line of source is needed, to tell a `raise`."""
    lines = ["Traceback (most recent call last):\n"]
    source = ""
    calls = [(frame.f_code, number) for frame, number in traceback.walk_tb(stack)]
    for code, number in calls:
        if code.co_filename not in (__file__, runpy.run_path.__code__.co_filename):
            lines.append(f'  File "{code.co_filename}", line {number}, in {code.co_name}\n')
    if calls:
        source = linecache.getline(calls[-1][0].co_filename, calls[-1][1]).strip()
    sys.stderr.writelines([*lines, f"    {source}\n", *traceback.format_exception_only(kind, error)])


def run_without_teardown(script: list[str]) -> None:
    """In a fork, taking the interpreter apart and quoting a traceback's source cost ten times what a test does."""
    status = 1

    def leave() -> None:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(ValueError):
                stream.flush()
        os._exit(status)

    # The first to be registered runs last, after the script's threads and its own handlers.
    atexit.register(leave)
    sys.excepthook = show_briefly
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
        when_loaded(lambda hooks, module: hooks.print_when_parsed(module, PrintRequest(words)))
    elif mode == "capture":
        when_loaded(lambda hooks, module: hooks.capture_each_run(module, Path(words[0])))
        add_to_drivers(words[1:])
    elif mode == "describe":
        # The script may crash on the empty input that it gets. The last line that we print counts.
        when_loaded(lambda _hooks, _module: os.write(1, f"{json.dumps(describe())}\n".encode()))
    try:
        run_script(script)
    finally:
        if mode == "describe":
            finish(json.dumps(describe()))


main()
