from tyco.arrays import Floats, Longs, Numbers

BATCH_QUERIES: int
GAP_BANDS: int

def band_ends() -> list[float]: ...
def plan(item: Numbers, order: Numbers, rater_offsets: Longs, starts: Longs, work: Longs) -> int: ...
def sums(
    askers: Floats,
    itself: Numbers,
    asker: Numbers,
    item: Numbers,
    order: Numbers,
    starts: Longs,
    points: Floats,
    offsets: Longs,
    rater: Numbers,
    rating: Floats,
    base: Floats,
    rule: Floats,
    weighted: Floats,
    weight: Floats,
    count: Numbers | None,
    scratch: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
