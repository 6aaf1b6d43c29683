"""Handling many megabytes a piece at a time. Python copies bytes without a break, and the window waits meanwhile."""

import zlib
from collections.abc import Iterator

PIECE_BYTES = 2**16


def pieces(content: bytes | memoryview) -> Iterator[memoryview]:
    view = memoryview(content)
    return (view[start : start + PIECE_BYTES] for start in range(0, len(view), PIECE_BYTES))


def packed(content: bytes) -> list[bytes]:
    packer = zlib.compressobj(1)
    return [*map(packer.compress, pieces(content)), packer.flush()]


def unpacked(content: bytes) -> bytes:
    return b"".join(map(zlib.decompressobj().decompress, pieces(content)))
