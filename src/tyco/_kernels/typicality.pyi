from tyco.arrays import Flags, Floats, Longs, Numbers

def of_users(
    offsets: Longs,
    item: Numbers,
    rating: Floats,
    skip: Flags | None,
    w: Floats,
    zero: float,
    highest: float,
    fuzzy: bool,
    scratch: Floats,
    out: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
