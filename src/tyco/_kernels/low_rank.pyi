from tyco.arrays import Floats, Numbers

def cells(
    left: Floats,
    right: Floats,
    row: Numbers,
    column: Numbers,
    out: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
def rows(
    left: Floats, right: Floats, row: Numbers, out: Floats, start: int, stop: int, threads: int
) -> None: ...
