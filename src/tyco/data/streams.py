"""A file or standard input as blocks of bytes, decompressed, and those as UTF-8."""

import bz2
import codecs
import gzip
import itertools
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from tyco.data.texts import printable, quoted
from tyco.errors import InputError

BLOCK = 1 << 20
Source = str | os.PathLike[str]

_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
_UNREADABLE = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it, or use gzip",
    b"%%MatrixMarket": "in Matrix Market format; read it with scipy.io.mmread, and give a model the matrix",
    b"SQLite format": "a database; export the table as CSV or Parquet",
}


class MissingFileError(InputError, FileNotFoundError):
    """A file that is not there."""


def name_of(path: Source) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not {type(path).__name__}")
    return "standard input" if os.fspath(path) == "-" else printable(os.fspath(path))


def is_model(start: bytes) -> bool:
    """Whether a file that starts so is laid out as a saved model: the length of its header, then JSON."""
    return start[4:10] == b'\0\0\0\0{"'


@contextmanager
def opened(path: Source) -> Iterator[tuple[bytes, Iterator[bytes]]]:
    """The first block of the file, and all its blocks. "-" is standard input."""
    name = name_of(path)
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer
            if os.fspath(path) != "-":
                stream = stack.enter_context(Path(path).expanduser().open("rb"))
            magic = stream.peek(8) if hasattr(stream, "peek") else b""
            for start, library in _COMPRESSIONS.items():
                if magic.startswith(start):
                    stream = stack.enter_context(library.open(stream))
            first = stream.read(BLOCK)
            for start, what in _UNREADABLE.items():
                if first.startswith(start):
                    raise InputError(f"{name} is {what}")
            if is_model(first):
                raise InputError(f"{name} is a saved model, where a table is expected")
            yield first, itertools.chain([first], iter(lambda: stream.read(BLOCK), b""))
    except InputError:
        raise
    except FileNotFoundError:
        raise MissingFileError(f"there is no file {name}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None


def _encoding_of(block: bytes, name: str) -> str:
    if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    wide = 4 * block.count(0) > len(block)
    with suppress(UnicodeDecodeError):
        codecs.getincrementaldecoder("utf-8")().decode(block)
        if not wide:
            return "utf-8"
    from charset_normalizer import from_bytes

    choices = ["utf_16_le", "utf_16_be"] if wide else ["cp1252"]
    sample = (
        block[:4096] if wide else b"\n".join([row for row in block.splitlines() if not row.isascii()][:200])
    )
    match = from_bytes(sample, cp_isolation=choices, preemptive_behaviour=False).best()
    if match is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or cp1252; name its encoding with the `encoding` option"
        )
    return match.encoding


def as_utf8(blocks: Iterator[bytes], encoding: str | None, name: str) -> Iterator[bytes]:
    """ASCII passes as it is; the first block with anything else settles the encoding."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, TypeError):
        raise InputError(f"the `encoding` option must name an encoding, not {quoted(encoding)}") from None
    decoder = None
    for block in itertools.chain(blocks, [b""]):
        if decoder is None and encoding is None and block.isascii() and b"\0" not in block:
            yield block
            continue
        if decoder is None:
            encoding = encoding or _encoding_of(block, name)
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = decoder.decode(block, final=not block)
            utf8 = text.replace("\ufeff", "").encode()
        except UnicodeError as error:
            at = getattr(error, "start", 0)
            raise InputError(
                f"{name} is not {encoding} near {block[max(0, at - 20) : at + 10]!r}; "
                "name its encoding with the `encoding` option"
            ) from None
        if b"\0" in utf8:
            raise InputError(
                f"{name} has a NUL character after {quoted(text.partition(chr(0))[0][-20:])}; "
                f"remove it or, if the file is not {encoding}, name its encoding with the `encoding` option"
            )
        yield utf8
