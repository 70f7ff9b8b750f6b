"""Hooks for Triton, whose wheel has bindings of its own and no opt tool."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

from mlir_crash_request import Native, PrintRequest, finish, write_reproducer

NATIVE_MODULE = "triton._C.libtriton"
CLEANUPS = {"canonicalize": "add_canonicalizer", "cse": "add_cse", "symbol-dce": "add_symbol_dce"}


def is_native_module(module: Native) -> bool:
    return bool(module.__name__ == NATIVE_MODULE)


def print_when_parsed(triton: Native, request: PrintRequest) -> None:
    parse = triton.ir.parse_mlir_module

    def parse_and_print(path: str, context: Native) -> Native:
        module = parse(path, context)
        if not request.is_input(path):
            return module
        if request.passes:
            manager = triton.ir.pass_manager(context)
            for name in request.passes:
                getattr(triton.passes.common, CLEANUPS[name])(manager)
            # Newer versions take a name for the run as well.
            manager.run(module, *(["print"] if "arg1" in manager.run.__doc__ else []))
        if request.is_generic:
            # The bindings have no option for the generic form, but MLIR prints invalid IR in it. A module is invalid
            # with an attribute that names no dialect. This one comes last in the order of names.
            module.set_attr("zzz", triton.ir.builder(context).get_bool_attr(True))
        text = module.str() if request.has_locations else module.str_nodebug()
        finish(re.sub(r", zzz = true(?=\})| \{zzz = true\}", "", text))

    triton.ir.parse_mlir_module = parse_and_print


def pass_adders(module: Native, path: str = "") -> Iterator[tuple[Native, str, str]]:
    """Each function that adds a pass: its module, its name there, and its name from the native module on."""
    for name, member in list(vars(module).items()):
        if isinstance(member, ModuleType):
            yield from pass_adders(member, f"{path}{name}.")
        elif name.startswith("add_") and "passes." in path:
            yield module, name, path + name


def replay_program(triton: Native, adder: str, arguments: list[str], run_arguments: list[str]) -> str:
    """One line for `python -c` that runs a pass on the file in its first argument."""
    backends = [name for name in ("nvidia", "amd") if hasattr(triton, name)]
    imports = dict.fromkeys(["ir", *backends, adder.split(".")[0]])
    statements = [
        "import sys",
        f"from {NATIVE_MODULE} import {', '.join(imports)}",
        "context = ir.context()",
        *(f"{owner}.load_dialects(context)" for owner in ["ir", *backends]),
        "module = ir.parse_mlir_module(sys.argv[1], context)",
        "pm = ir.pass_manager(context)",
        f"{adder}({', '.join(['pm', *arguments])})",
        f"pm.run({', '.join(['module', *run_arguments])})",
    ]
    # A shell's single quotes go round the line.
    return "; ".join(statements).replace("'", '"')


def capture_each_run(triton: Native, reproducer: Path) -> None:
    """Runs the passes one by one. The bindings cannot parse a pipeline, so each is known by the call that adds it."""
    added: list[tuple[Native, Callable[[Native], None], str, list[str]]] = []

    def record(add: Callable[..., None], adder: str) -> Callable[..., None]:
        def add_and_record(manager: Native, *arguments: object, **options: object) -> None:
            add(manager, *arguments, **options)
            spelled = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in options.items())]
            added.append((manager, lambda other: add(other, *arguments, **options), adder, spelled))

        return add_and_record

    for owner, name, adder in list(pass_adders(triton)):
        setattr(owner, name, record(getattr(owner, name), adder))

    run = triton.ir.pass_manager.run

    def run_one_at_a_time(manager: Native, module: Native, *arguments: object) -> None:
        for owner, add, adder, spelled in added:
            if owner is manager:
                alone = triton.ir.pass_manager(module.context)
                add(alone)
                write_reproducer(reproducer, module.str(), f"builtin.module({alone.get_pipeline_str()})")
                program = replay_program(triton, adder, spelled, [*map(repr, arguments)])
                reproducer.with_suffix(".py").write_text(program, encoding="utf-8")
                run(alone, module, *arguments)
                reproducer.unlink()

    triton.ir.pass_manager.run = run_one_at_a_time
