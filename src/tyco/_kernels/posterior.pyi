from tyco.arrays import Bytes, Floats, Longs, Numbers

def scratch_size(size: int) -> int: ...
def solve(
    offsets: Longs,
    index: Numbers,
    value: Floats,
    hidden: Bytes | None,
    centre: float,
    deviation: float,
    other_mean: Floats,
    other_variance: Floats,
    other_coupling: Floats,
    other_precision: Floats,
    doubt: float,
    prior_mean: Floats,
    prior_precision: Floats,
    precision: Floats,
    mean: Floats,
    variance: Floats,
    coupling: Floats,
    error: Floats,
    covariance_sums: Floats,
    rows_a_task: int,
    scratch: Floats,
    start: int,
    stop: int,
    threads: int,
) -> None: ...
