"""The TyCo paper's values on MovieLens 100K. They are shown beside ours, and never enter a result.

The ICHM paper gives its results as plots, so it has none here.
"""

from math import nan

RATIOS = (0.1, 0.3, 0.5, 0.7, 0.9)
SPARSE_RATIOS = (0.1, 0.2, 0.3)
GROUP_COUNTS = (5, 10, 15, 20, 25, 30)
GIVEN = (5, 10, 15)

BEST_GAMMA = (0.8, 0.7, 0.6, 0.6, 0.5, 0.5)
COVERAGE = {
    "TyCo": (0.9774, 0.9877, 0.9889, 0.9862, 0.9860),
    "EMDP": (1.0,) * 5,
    # The text says "around".
    "UserCF": (0.4, 0.8, nan, nan, nan),
    "ItemCF": (0.4, 0.8, nan, nan, nan),
}
MAE_BY_SIMILARITY = {
    "distance": (0.8125, 0.7757, 0.7568, 0.7481, 0.7350),
    "cosine": (0.828, 0.789, 0.782, 0.784, 0.774),
    "pearson": (0.828, 0.785, 0.775, 0.778, 0.765),
}
MAE = {
    "TyCo": MAE_BY_SIMILARITY["distance"],
    # Worked back from the gains that the authors state, so approximate.
    "EMDP": (0.992, 0.914, 0.842, 0.825, 0.804),
    "UserCF": (0.927, 0.886, 0.860, 0.848, 0.833),
    "ItemCF": (0.907, 0.880, 0.866, 0.863, 0.856),
    "ContentBased": (0.953, 0.938, 0.934, 0.934, 0.933),
    "NaiveHybrid": (1.010, 0.979, 0.895, 0.871, 0.850),
}
MAE_GAIN = {
    "ItemCF": (0.0989, 0.1265, 0.1169),
    "UserCF": (0.1177, 0.1356, 0.1155),
    "EMDP": (0.1756, 0.1617, 0.1492),
}
COVERAGE_GAIN = {
    "ItemCF": (0.5978, 0.4498, 0.1711),
    "UserCF": (0.5878, 0.4429, 0.1675),
    "EMDP": (-0.0231, nan, -0.0124),
    "Random": (-0.0231, nan, -0.0124),
}
ERROR_SHARES = {  # off by 0, 1, 2, 3 and 4 stars, then by 2 or more
    "TyCo": (0.3896, 0.4946, 0.0993, 0.0158, 0.0007, 0.1158),
    "EMDP": (nan, nan, nan, nan, nan, 0.16),
    "UserCF": (nan, nan, nan, nan, nan, 0.17),
    "ItemCF": (nan, nan, nan, nan, nan, 0.17),
}
GIVEN_MAE = {
    100: {"SCBPCC": (0.874, 0.845, 0.839), "WLR": (0.915, 0.875, 0.890), "CBT": (0.840, 0.802, 0.786)},
    200: {"SCBPCC": (0.871, 0.833, 0.828), "WLR": (0.941, 0.903, 0.883), "CBT": (0.839, 0.800, 0.784)},
    300: {"SCBPCC": (0.870, 0.834, 0.819), "WLR": (1.018, 0.962, 0.938), "CBT": (0.840, 0.801, 0.785)},
}
