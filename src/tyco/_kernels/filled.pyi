from typing import Any

from tyco.arrays import Floats

def scratch_size(n: int) -> int: ...
def sums(
    matrix: Any,
    lists: Any,
    batches: Any,
    k: int,
    scratch: Floats,
    out: Any,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
def keep_nearest(
    similarity: Floats, k: int, floor: float, scratch: Floats, start: int, stop: int, threads: int
) -> None: ...
