"""What the nearest-neighbour models share: similarities, neighbourhoods and filled matrices."""
