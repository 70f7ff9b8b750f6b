"""Compiles a file of Triton IR for a GPU that need not be there: compile_triton.py BACKEND ARCHITECTURE FILE"""

import os
import sys
import tempfile

import triton
from triton.backends.compiler import GPUTarget

backend, architecture, path = sys.argv[1:]
target = GPUTarget("cuda", int(architecture), 32) if backend == "cuda" else GPUTarget("hip", architecture, 64)
with tempfile.TemporaryDirectory() as cache:
    os.environ["TRITON_CACHE_DIR"] = cache
    triton.compile(path, target=target)
