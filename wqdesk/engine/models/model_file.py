"""The .wqmodel file: a zip of one JSON document and raw little-endian arrays. Opening one runs no code from it.

The JSON follows the dataclasses of `Model` field by field, so a change to any of them is a change of format.
"""

import dataclasses
import hashlib
import io
import json
import types
import typing
import zipfile
from collections.abc import Callable
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wqdesk.engine.core.files import atomic_write
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.pieces import pieces, roomy_file
from wqdesk.engine.models.checks import require
from wqdesk.engine.models.model import Model

FORMAT = 1
DOCUMENT = "model.json"
LARGEST_FILE = 2**31
ENTRY_BYTES = 200
"""Room for the headers that a zip gives each entry."""

_field_types: Callable[[Any], dict[str, Any]] = cache(typing.get_type_hints)


def save_model(model: Model, path: Path) -> None:
    content = model_to_bytes(model)
    with atomic_write(path) as scratch:
        scratch.write_bytes(content)


def load_model(path: Path) -> Model:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UserError("bad_model", f"{path.name} is over 2 GB, which no wqdesk model is.")
        return model_from_bytes(path.read_bytes(), path.name)
    except OSError as error:
        raise UserError("cannot_read", f"{path} cannot be opened: {error.strerror}.") from error


def model_id(content: bytes) -> str:
    """Names one version of a model, wherever it is kept."""
    return hashlib.sha256(content).hexdigest()[:12]


def model_to_bytes(model: Model) -> bytes:
    arrays: list[memoryview] = []
    document = json.dumps({"format": FORMAT, "model": _encode(model, Model, arrays)}, allow_nan=False)
    entries = {DOCUMENT: memoryview(document.encode())} | {f"arrays/{i}": array for i, array in enumerate(arrays)}
    content = roomy_file(sum(len(data) + ENTRY_BYTES for data in entries.values()))
    with zipfile.ZipFile(content, "w") as archive:
        # ZipInfo's fixed date and one named system make equal models equal files.
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.file_size = 3, len(data)
            with archive.open(entry, "w") as stored:
                stored.writelines(pieces(data))
    content.truncate()
    return content.getvalue()


def model_from_bytes(content: bytes, name: str) -> Model:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            require(sum(entry.file_size for entry in entries) <= LARGEST_FILE)
            document = json.loads(archive.read(DOCUMENT))
            if document["format"] > FORMAT:
                raise UserError(
                    "newer_model", f"{name} was saved by a newer wqdesk. Update the program, or train the model again."
                )
            require(document["format"] == FORMAT)
            model: Model = _decode(document["model"], Model, archive, {entry.filename for entry in entries})
        with np.errstate(all="ignore"):
            model.check()
    except UserError:
        raise
    except Exception as error:  # zipfile, json and numpy raise a dozen kinds between them.
        raise UserError(
            "bad_model", f"{name} is damaged, or is not a wqdesk model. Use a backup, or train the model again."
        ) from error
    return model


def _options(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if typing.get_origin(kind) in (types.UnionType, typing.Union) else (kind,)


def _item_types(kind: Any, count: int) -> tuple[Any, ...]:
    items = typing.get_args(kind)
    return items[:1] * count if items[-1] is Ellipsis else items


def _stored_type(kind: Any) -> np.dtype[Any]:
    last = typing.get_args(kind)[-1]  # The scalar type from numpy 2.5 on, and a dtype of it before.
    return np.dtype((typing.get_args(last) or (last,))[0]).newbyteorder("<")


def _encode(value: Any, kind: Any, arrays: list[memoryview]) -> Any:
    if kind == tuple[str, ...] or value is None:
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value.astype(_stored_type(kind), copy=False).ravel().view(np.uint8).data)
        return {"array": len(arrays) - 1, "shape": value.shape}
    if dataclasses.is_dataclass(value):
        fields = _field_types(type(value)).items()
        return {"type": type(value).__name__} | {f: _encode(getattr(value, f), t, arrays) for f, t in fields}
    if isinstance(value, tuple):
        return [_encode(item, t, arrays) for item, t in zip(value, _item_types(kind, len(value)), strict=True)]
    if kind is float:
        return float(value) if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, kind: Any, archive: zipfile.ZipFile, unread: set[str]) -> Any:
    options = _options(kind)
    if value is None and (kind is float or type(None) in options):
        return np.nan if kind is float else None
    kind = options[0]
    if kind == tuple[str, ...]:
        require(type(value) is list and set(map(type, value)) <= {str})
        return tuple(value)
    if dataclasses.is_dataclass(kind):
        chosen = {option.__name__: option for option in options}[value["type"]]
        return chosen(**{f: _decode(value[f], t, archive, unread) for f, t in _field_types(chosen).items()})
    if typing.get_origin(kind) is tuple:
        kinds = _item_types(kind, len(value))
        return tuple(_decode(item, t, archive, unread) for item, t in zip(value, kinds, strict=True))
    if typing.get_origin(kind) is not None:
        entry, stored = f"arrays/{value['array']}", _stored_type(kind)
        unread.remove(entry)  # Read once only, so that a small file cannot ask for endless memory.
        content = np.empty(archive.getinfo(entry).file_size, np.uint8)
        with archive.open(entry) as source:
            for piece in pieces(content.data):
                np.asarray(piece)[:] = np.frombuffer(source.read(len(piece)), np.uint8, len(piece))
        return content.view(stored).reshape(value["shape"]).astype(stored.type, copy=False)
    if issubclass(kind, Enum):
        return kind(value)
    require(type(value) is kind or (kind is float and type(value) is int))
    return kind(value)
