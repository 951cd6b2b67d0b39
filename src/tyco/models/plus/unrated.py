"""Corrections to taste where the item, or the user, has no ratings."""

import numpy as np

from tyco._kernels.threads import Run
from tyco.arrays import Doubles, Floats, Longs, Numbers
from tyco.data.rows import Rows
from tyco.models.contract.biases import Biases
from tyco.models.plus.beliefs import residuals
from tyco.models.plus.blend import Blend
from tyco.models.plus.taste import Taste

# Chosen on validation cuts of the training ratings of four data sets, the same for all.
KINSHIP = 0.1  # the similarity of items that share no content
SHRINK = 1.0
AUDIENCE_SHRINK = 5.0


def content_correction(rated: Rows, user: Numbers, item: Numbers, taste: Taste, run: Run) -> Floats:
    """How far above their content's promise each user rated items like this one, in standard units.

    Beside their liking for the content, this holds the user's knack for picking good items, which taste
    credits to the items. Similarity is a dot product, so each user's ratings are summed once for all queries.
    """
    users, row = np.unique(user, return_inverse=True)
    items = taste.items
    surprises = residuals(
        rated.take(users), taste.units, taste.users.beliefs.mean[users], items.by_content, run
    )
    weighted, weight = KINSHIP * surprises.sums(run)[row], KINSHIP * surprises.counts[row]
    if items.content.vectors.shape[1]:
        target = items.vectors(item)
        liked, seen = (
            surprises.times(items.content.vectors, run, pattern=each)[row] for each in (False, True)
        )
        weighted, weight = (
            weighted + (liked * target).sum(axis=1),
            weight + np.abs((seen * target).sum(axis=1)),
        )
    return (weighted / (weight + SHRINK)).astype(np.float32)


def audience_correction(item: Numbers, raters: Longs, taste: Taste, blend: Blend, biases: Biases) -> Doubles:
    """How much higher each item's own audience rates it than the usual user would, in standard units.

    People pick what suits them. Of a user with no ratings, that they came to this item is the best clue.
    """
    mean, usual = taste.items.beliefs.mean[item], taste.users.usual
    of_usual = usual[0] + mean[:, 0] + (mean[:, 1:] * usual[1:]).sum(axis=1)
    of_audience = (biases.mean - taste.centre + biases.item_alone[item]) / taste.deviation
    return raters / (raters + AUDIENCE_SHRINK) * (of_audience - of_usual - blend.bent(of_usual))
