"""Why a prediction is what it is, as data and as a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tyco._kernels.threads import Run
from tyco.data.ids import Ids
from tyco.data.table import Table
from tyco.data.texts import printable
from tyco.models.contract.fitted import Fitted, sources
from tyco.models.contract.method import reasons_from_biases
from tyco.models.contract.records import Evidence, Group, Queries, Reasons
from tyco.models.contract.training import Training

GROUPS_SHOWN = 3
RATINGS_SHOWN = 5
FALLBACKS = {
    "biases": "The model has no evidence on this pair",
    "item_mean": "The model has no ratings by this user",
    "user_mean": "The model has no ratings of this item",
    "global_mean": "The model has no ratings by this user or of this item",
}


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`base + sum(terms.values()) + clipping == prediction`. `str()` gives the sentence."""

    user: int | str
    item: int | str
    title: str | None
    prediction: float
    source: str
    base_name: str
    base: float
    terms: dict[str, float]
    clipping: float
    groups: Table
    """group, user_typicality, item_typicality: the groups that the user is typical of."""
    own_ratings: Table
    """item, title, rating, similarity, contribution: the user's ratings that weighed most."""
    neighbours: Table
    """rating, count, contribution: what similar users gave, by rating; or user by user, if they are named."""

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        plain = {name: part.rows() if isinstance(part, Table) else part for name, part in vars(self).items()}
        return {**plain, "sentence": self.sentence}

    @property
    def sentence(self) -> str:
        terms = [f"{value:+.2f} for {name}" for name, value in self.terms.items() if abs(value) >= 0.005]
        if abs(self.clipping) >= 0.005:
            terms.append(f"{self.clipping:+.2f} to stay on the scale")
        sums = ", ".join([f"{self.base:.2f} as {self.base_name}", *terms])
        parts = [
            f"User {self.user} is predicted to rate {_called(self.item, self.title)} {self.prediction:.2f}: {sums}"
        ]
        if self.source in FALLBACKS:
            parts.append(FALLBACKS[self.source])
        if len(self.groups):
            parts.append(f"They are typical of these groups: {'; '.join(self.groups['group'])}")
        if len(self.own_ratings):
            rated = [
                f"{_called(r['item'], r['title'])} ({r['rating']:g})" for r in self.own_ratings.rows()[:3]
            ]
            parts.append(f"Of their own ratings, these weighed most: {'; '.join(rated)}")
        if len(self.neighbours):
            count = self.neighbours["count"]
            mean = np.average(self.neighbours["rating"], weights=count)
            who = "One similar user" if count.sum() == 1 else f"On average, {count.sum():,} similar users"
            parts.append(f"{who} gave it {mean:.2f}")
        return printable(". ".join(parts) + ".")

    def __repr__(self) -> str:
        return self.sentence


def explained(
    fitted: Fitted[Any], user_id: Ids, item_id: Ids, history: Any, name_users: bool, run: Run
) -> Explanation:
    data = fitted.data
    call, _, asker, _ = fitted.audiences(user_id, history, run)[0]
    queries = Queries(asker, data.items.renumber(item_id))
    user, item = int(queries.user[0]), int(queries.item[0])
    answers = fitted.answer(call, queries)
    source, value = sources(call, queries, answers.from_model)[0], float(answers.unclipped[0])
    reasons = (
        fitted.method._reasons(call, user, item)
        if source == "model"
        else reasons_from_biases(call, user, item, value)
    )
    prediction = float(fitted.clipped(answers.unclipped)[0])
    return Explanation(
        user=user_id.values.tolist()[0],
        item=item_id.values.tolist()[0],
        title=data.titles(queries.item)[0] or None,
        prediction=prediction,
        source=source,
        base_name=reasons.base_name,
        base=_base_without_rounding_gap(reasons, value, data.scale.span),
        terms={name: float(term) for name, term in reasons.terms.items()},
        clipping=prediction - value,
        groups=_groups_table(reasons.groups[:GROUPS_SHOWN]),
        own_ratings=_own_ratings_table(data, reasons.own_ratings or Evidence.none()),
        neighbours=_neighbours_table(data, reasons.neighbours or Evidence.none(), name_users),
    )


def _called(item: int | str, title: str | None) -> str:
    return title or f"item {item}"


def _base_without_rounding_gap(reasons: Reasons, value: float, span: float) -> float:
    """Kernels sum in single precision, so the parts can miss the whole in the sixth digit."""
    exact = value - sum(float(term) for term in reasons.terms.values())
    return exact if abs(exact - reasons.base) < 1e-4 * span else float(reasons.base)


def _groups_table(groups: list[Group]) -> Table:
    return Table(
        {
            "group": np.array([group.name for group in groups], object),
            "user_typicality": np.array([group.user_typicality for group in groups], float),
            "item_typicality": np.array([group.item_typicality for group in groups], float),
        }
    )


def _own_ratings_table(data: Training, evidence: Evidence) -> Table:
    top = np.argsort(-np.abs(evidence.contribution), kind="stable")[:RATINGS_SHOWN]
    items = evidence.number[top]
    return Table(
        {
            "item": data.items.take(items),
            "title": data.titles(items),
            "rating": _as_written(evidence.rating[top]),
            "similarity": evidence.similarity[top].astype(float),
            "contribution": evidence.contribution[top].astype(float),
        }
    )


def _neighbours_table(data: Training, evidence: Evidence, name_users: bool) -> Table:
    if name_users:
        order = np.argsort(-evidence.similarity, kind="stable")
        return Table(
            {
                "user": data.users.take(evidence.number[order]),
                "similarity": evidence.similarity[order].astype(float),
                "rating": _as_written(evidence.rating[order]),
                "count": np.ones(len(order), np.int64),
                "contribution": evidence.contribution[order].astype(float),
            }
        )
    ratings, level, count = np.unique(evidence.rating, return_inverse=True, return_counts=True)
    contribution = np.bincount(level, evidence.contribution, len(ratings)).astype(float)
    return Table({"rating": _as_written(ratings), "count": count, "contribution": contribution})


def _as_written(ratings: Any) -> Any:
    """Single-precision ratings as the decimals that they were given as: 0.1, not 0.10000000149."""
    return ratings.astype(np.float32).astype(str).astype(float)
