"""Prints the installed version of each peer, and the BLAS kernel that NumPy runs."""

import platform
import sys
from importlib import metadata
from pathlib import Path

import numpy  # noqa: F401 (loads the BLAS library that threadpoolctl then finds)
from threadpoolctl import threadpool_info


def describe(name: str) -> str:
    try:
        return f"{name} {metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return f"{name} missing"


names = [pin.split("==")[0] for pin in Path(sys.argv[1]).read_text().split()]
kernels = [f"BLAS kernel {pool.get('architecture')}" for pool in threadpool_info()]
print(", ".join([f"Python {platform.python_version()}", *map(describe, names), *kernels]))
