"""Runs a pipeline through IREE's bindings: drive_iree.py INPUT PIPELINE"""

import sys

from iree.compiler import ir
from iree.compiler.passmanager import PassManager

with ir.Context(), open(sys.argv[1]) as file:
    module = ir.Module.parse(file.read())
    PassManager.parse(sys.argv[2]).run(module.operation)
    print(module)
