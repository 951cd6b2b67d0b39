"""A model written as a user would write one: it knows nothing of tyco."""

from collections import defaultdict


class DampedItemMean:
    def __init__(self, damping=5.0):
        self.damping = damping

    def fit(self, ratings):
        self.mean = float(ratings["rating"].mean())
        sums, counts = defaultdict(float), defaultdict(int)
        for item, rating in zip(ratings["item"].tolist(), ratings["rating"].tolist(), strict=True):
            sums[item] += rating - self.mean
            counts[item] += 1
        self.offsets = {item: sums[item] / (counts[item] + self.damping) for item in sums}

    def predict(self, pairs):
        return [self.mean + self.offsets.get(item, 0.0) for item in pairs["item"].tolist()]
