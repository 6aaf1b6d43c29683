"""The one way that kernels are compiled. Kernels live in files named *_kernel.py."""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from wqdesk.engine.core.folders import PACKAGE, cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def _build_id() -> str:
    """Returns a hash of the kernels' source, since numba misses a change in a helper, an option or a bundle."""
    # numba ties a bundle's cache to the executable, so wqdesk.exe and wqdesk.com would each discard the other's.
    program = Path(sys.executable).name.lower() if getattr(sys, "frozen", False) else ""
    digest = hashlib.sha256(os.fsencode(program))
    for file in (Path(__file__), *sorted((PACKAGE / "engine").rglob("*_kernel.py"))):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


os.environ["NUMBA_CACHE_DIR"] = str(cache_folder(f"kernels-{_build_id()}"))

import numba  # noqa: E402  It reads the cache folder on import.

numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"]

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Named flags only: a blanket fastmath would also assume that there is no NaN.
_SIMD = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compiles a serial kernel that Python calls. It releases the GIL, so a thread pool can run several at once."""
    return _cached(function, allocates=True)


def prediction_kernel(function: Function) -> Function:
    """Compiles a kernel that may not allocate, so that the day's answer need not wait for numba's memory manager."""
    return _cached(function, allocates=False)


def _cached(function: Function, *, allocates: bool) -> Function:
    compiled = numba.njit(nogil=True, _nrt=allocates, fastmath=_SIMD, **_OPTIONS)(function)
    try:
        from wqdesk.engine.core.kernel_cache import RebuildingCache

        compiled._cache = RebuildingCache(function, allocates)
    except (ImportError, AttributeError, TypeError):
        # That class builds on numba's private names. numba's own cache loads slower, and does not survive damage.
        compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compiles a function that only kernels call. It may not allocate, which spares it all reference counting."""
    compiled = numba.njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, fastmath=_SIMD, **_OPTIONS)
    return cast(Function, compiled(function))
