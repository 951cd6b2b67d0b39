"""Warnings about rows that were skipped or guessed at."""

import sys
import warnings
from types import FrameType
from typing import Any

from tyco.errors import DataWarning


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def warn(message: str) -> None:
    """Warn at the line that called tyco, however deep the cause was found."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("tyco."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)
