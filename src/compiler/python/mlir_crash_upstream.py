"""Hooks for MLIR's own Python bindings, of which each package has a copy."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from mlir_crash_request import Native, PrintRequest, finish, write_reproducer


def is_native_module(module: Native) -> bool:
    return hasattr(module, "ir") and hasattr(module, "passmanager")


def print_when_parsed(mlir: Native, request: PrintRequest) -> None:
    def wrap(parse: Callable[..., Native]) -> Native:
        def parse_and_print(*arguments: Native, **options: Native) -> Native:
            parsed = parse(*arguments, **options)
            sources = [*arguments[:1], *(options[name] for name in ("asm", "source", "path") if name in options)]
            if not request.is_input(sources[0]):
                return parsed
            if request.passes:
                pipeline = f"builtin.module({','.join(request.passes)})"
                mlir.passmanager.PassManager.parse(pipeline, parsed.context).run(parsed.operation)
            syntax = {"print_generic_op_form": request.is_generic, "enable_debug_info": request.has_locations}
            finish(parsed.operation.get_asm(**syntax))

        return staticmethod(parse_and_print)

    for owner, name in [(mlir.ir.Module, "parse"), (mlir.ir.Module, "parseFile"), (mlir.ir.Operation, "parse")]:
        if hasattr(owner, name):
            setattr(owner, name, wrap(getattr(owner, name)))


def capture_each_run(mlir: Native, reproducer: Path) -> None:
    run = mlir.passmanager.PassManager.run

    def capture_and_run(manager: Native, *arguments: Native, **options: Native) -> Native:
        operation = [*arguments, *options.values()][0].operation
        pipeline = str(manager)
        if pipeline.startswith("any("):
            pipeline = operation.name + pipeline[len("any") :]
        # A function on its own would lack the symbols, aliases and resources that it uses.
        while operation.parent is not None:
            operation = operation.parent.operation
            pipeline = f"{operation.name}({pipeline})"
        if operation.name != "builtin.module":
            pipeline = f"builtin.module({pipeline})"
        write_reproducer(reproducer, operation.get_asm(print_generic_op_form=True, enable_debug_info=True), pipeline)
        result = run(manager, *arguments, **options)
        reproducer.unlink()
        return result

    mlir.passmanager.PassManager.run = capture_and_run
