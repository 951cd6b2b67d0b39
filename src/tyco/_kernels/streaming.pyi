from typing import Any

from tyco.arrays import Floats

def scratch_size(n: int, targets: int) -> int: ...
def sums(
    similarity: Floats,
    given: Any,
    bases: Floats,
    k: int,
    floor: float,
    scratch: Floats,
    weighted: Floats,
    weight: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
