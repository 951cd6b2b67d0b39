from tyco.arrays import Flags, Floats, Longs, Numbers

def strike(scores: Floats, user: Numbers, offsets: Longs, index: Numbers) -> None: ...
def top(
    scores: Floats,
    allowed: Flags | None,
    out_index: Numbers,
    out_score: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
