from tyco.arrays import Bytes, Longs

def split(
    data: Bytes, separator: int, doubled: bool, line: int, starts: Longs, stops: Longs, records: Longs
) -> tuple[int, int, int]: ...
