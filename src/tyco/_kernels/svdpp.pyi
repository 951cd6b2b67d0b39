from tyco.arrays import Floats, Longs, Numbers

def learn(
    offsets: Longs,
    index: Numbers,
    rating: Floats,
    order: Longs,
    p: Floats,
    q: Floats,
    y: Floats,
    scratch: Floats,
    rate: float,
    keep: float,
    start: int,
    stop: int,
) -> None: ...
def fold_in(
    offsets: Longs,
    index: Numbers,
    rating: Floats,
    p: Floats,
    q: Floats,
    scratch: Floats,
    rate: float,
    keep: float,
    start: int,
    stop: int,
) -> None: ...
