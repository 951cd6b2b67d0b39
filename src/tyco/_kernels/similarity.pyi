from tyco.arrays import Floats, Longs, Numbers

TILE_ASKERS: int

def neighbours(
    askers: Floats,
    itself: Numbers,
    points: Floats,
    candidates: Numbers | None,
    rule: Floats,
    nearest: bool,
    offsets: Longs | None,
    out_index: Numbers,
    out_similarity: Floats,
    out_count: Longs,
    scratch: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
