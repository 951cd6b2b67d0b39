"""Writing a file so that readers see the old one or the new one, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place if the block succeeds.

    A link's target is replaced, not the link. A device or pipe is yielded itself, since it cannot be replaced.
    """
    named = Path(path).expanduser()
    if named.exists() and not named.is_file():
        yield named
        return
    target = named.resolve()
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.tmp")
    try:
        # Never more open than the file that it replaces, even while it is being written.
        temporary.touch(target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
