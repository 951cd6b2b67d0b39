"""The model file: a JSON description and named arrays in the safetensors layout (docs/format.md)."""

import json
import math
import mmap
import os
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from tyco.data.atomic import replacing
from tyco.data.streams import is_model
from tyco.errors import InputError, ModelFileError
from tyco.models.contract.packing import Arrays

FORMAT_VERSION = 1
CHECKSUM_BYTES = 16
LONGEST_HEADER = 100_000_000  # safetensors' own limit
DTYPES = {
    "BOOL": np.dtype(bool),
    **{f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
    **{f"F{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
CODES = {dtype: code for code, dtype in DTYPES.items()}


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Refuse to save over a file of another kind, which a slip in the name would lose."""
    if (target := Path(path).expanduser()).is_file():
        with target.open("rb") as file:
            start = file.read(16)
        if start and not is_model(start):
            raise InputError(f"{path} exists and is not a model; choose another name, or remove it first")


def write(path: str | os.PathLike[str], description: Any, arrays: Arrays) -> None:
    check_replaceable(path)
    # The layout allows no gaps, so the widest elements go first and every array stays aligned.
    ordered = sorted(arrays.items(), key=lambda entry: -entry[1].itemsize)
    metadata = {"format": "tyco", "version": str(FORMAT_VERSION), "model": json.dumps(description)}
    header: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name, array in [*ordered, ("checksum", np.empty(CHECKSUM_BYTES, np.uint8))]:
        start, end = end, end + array.nbytes
        header[name] = {"dtype": CODES[array.dtype], "shape": array.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-(8 + len(text)) % 64)

    checksum = xxhash.xxh3_128()
    with replacing(path) as temporary, open(temporary, "wb") as file:
        head = memoryview(len(text).to_bytes(8, "little") + text)
        for part in (head, *(array.ravel().data for _, array in ordered)):
            checksum.update(part)
            file.write(part)
        file.write(checksum.digest())


def read(path: str | os.PathLike[str]) -> tuple[Any, Arrays]:
    """The description, and read-only views of the arrays. Other processes share their memory."""
    with Path(path).expanduser().open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        try:
            header = json.loads(file.read(length if length <= LONGEST_HEADER else 0))
            metadata = header.pop("__metadata__")
            version = int(metadata["version"]) if metadata["format"] == "tyco" else 0
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            version = 0
        if version < 1:
            raise ModelFileError(f"{path} is not a tyco model file, or its header is damaged")
        if version > FORMAT_VERSION:
            raise ModelFileError(
                f"{path} is in model format {version}, newer than the {FORMAT_VERSION} that this release reads;"
                " upgrade tyco"
            )
        file.seek(0)
        # Windows cannot replace a mapped file, and deploying by rename matters more than sharing.
        content = memoryview(
            file.read() if os.name == "nt" else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        )
    if xxhash.xxh3_128_digest(content[:-CHECKSUM_BYTES]) != content[-CHECKSUM_BYTES:]:
        raise ModelFileError(f"{path} is truncated or altered: its checksum does not match")
    body = content[8 + length :]
    return json.loads(metadata["model"]), {name: _view(body, **entry) for name, entry in header.items()}


def _view(body: memoryview, dtype: str, shape: list[int], data_offsets: list[int]) -> Any:
    array = np.frombuffer(body, DTYPES[dtype], math.prod(shape), data_offsets[0]).reshape(shape)
    if not array.flags.aligned:
        raise ValueError("an array is not aligned")
    return array
