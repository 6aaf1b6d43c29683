"""numba's cache of compiled kernels, made to rebuild itself after a power cut or a full disk has damaged it.

It builds on numba's private names, so pyproject.toml bounds numba's version, and jit.py can do without it.
"""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

CHECKSUM_BYTES = 4


class RebuildingCache(FunctionCache):
    def __init__(self, function: Any, allocates: bool) -> None:
        super().__init__(function)
        self._allocates = allocates
        # Missing names must fail here, where jit.py falls back, and not at each load, where they would pass for damage.
        _ = self._load_overload, rtsys.initialize, self._cache_file._dump, self._cache_file._load_data
        self._cache_file.__class__ = _CheckedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Returns the compiled kernel, or None, on which numba compiles it again."""
        try:
            # numba's own method first loads its whole compiler, which takes a third of a second.
            if self._allocates:
                rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # Unpickling damaged bytes can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keeps a compiled kernel if it can. It runs all the same if not."""
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):
    """Adds a checksum to each file, since damaged machine code would unpickle well and then crash the process."""

    def _dump(self, entry: Any) -> bytes:
        content: bytes = super()._dump(entry)
        return content + _checksum(content)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        if _checksum(content[:-CHECKSUM_BYTES]) != content[-CHECKSUM_BYTES:]:
            return None
        return super()._load_data(name)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)
