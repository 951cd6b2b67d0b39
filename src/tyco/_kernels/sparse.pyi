from typing import Any

from tyco.arrays import Doubles, Floats, Longs, Numbers

def count(key: Numbers, counts: Longs) -> None: ...
def scatter(
    row: Numbers,
    column: Numbers,
    value: Floats,
    cursor: Longs,
    out_index: Numbers,
    out_value: Floats,
    start: int,
    stop: int,
) -> None: ...
def transpose(
    offsets: Longs,
    index: Numbers,
    value: Floats,
    cursor: Longs,
    out_index: Numbers,
    out_value: Floats,
    start: int,
    stop: int,
) -> None: ...
def locate(
    offsets: Longs,
    index: Numbers,
    row: Numbers,
    column: Numbers,
    out: Longs,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
def multiply(
    offsets: Longs,
    index: Numbers,
    value: Floats | None,
    dense: Floats,
    out: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
def row_sums(offsets: Longs, value: Floats, out: Doubles, start: int, stop: int, threads: int) -> None: ...
def dots(
    offsets: Longs,
    index: Numbers,
    left: Floats,
    right: Floats,
    out: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
def product(left: Any, right: Any, zero: float, out: Floats, start: int, stop: int, threads: int) -> None: ...
