from typing import Any

from tyco.arrays import Floats, Numbers

def scratch_size(n: int, m: int) -> int: ...
def rows(
    similarity: Any, anchors: Numbers, scratch: Floats, out: Floats, start: int, stop: int, threads: int
) -> None: ...
def sums(
    similarity: Any,
    batches: Any,
    candidates: Any,
    bases: Floats | None,
    k: int,
    floor: float,
    scratch: Floats,
    out: Any,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
