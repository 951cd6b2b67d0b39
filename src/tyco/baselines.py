"""The models that the two papers compare against, and the floors that any model should beat."""

from tyco.models.baselines.cbt import CBT
from tyco.models.baselines.content_based import ContentBased
from tyco.models.baselines.emdp import EMDP
from tyco.models.baselines.floors import Biases, GlobalMean, ItemMean, MostPopular, Random, UserMean
from tyco.models.baselines.item_cf import ItemCF
from tyco.models.baselines.naive_hybrid import NaiveHybrid
from tyco.models.baselines.scbpcc import SCBPCC
from tyco.models.baselines.svdpp import SVDpp
from tyco.models.baselines.user_cf import UserCF
from tyco.models.baselines.wlr import WLR

__all__ = [
    "CBT", "EMDP", "SCBPCC", "WLR", "Biases", "ContentBased", "GlobalMean", "ItemCF", "ItemMean", "MostPopular",
    "NaiveHybrid", "Random", "SVDpp", "UserCF", "UserMean",
]  # fmt: skip
