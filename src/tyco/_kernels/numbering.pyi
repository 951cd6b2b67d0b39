from tyco.arrays import Bytes, Doubles, Longs, Numbers

def number(
    keys: Numbers | Longs,
    slots: Numbers,
    distinct: Longs,
    count: int,
    add: bool,
    out: Numbers,
    start: int,
    stop: int,
) -> tuple[int, int]: ...
def relabel(numbers: Numbers, new: Numbers) -> None: ...
def group(user: Numbers, cursor: Longs, order: Numbers, start: int, stop: int) -> None: ...
def mark_overridden(
    offsets: Longs,
    order: Numbers,
    item: Numbers,
    time: Doubles | None,
    latest: Numbers,
    overridden: Bytes,
    start: int,
    stop: int,
) -> None: ...
