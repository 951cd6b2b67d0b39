"""`tyco demo`: the whole job in a few seconds, with no files and no network."""

import time

from tyco.cli.info import installation
from tyco.cli.models import DEFAULT_MODEL, ModelName, Setup
from tyco.cli.output import say, show, with_titles

GROUPS_SHOWN = 8


def demo(model: ModelName = DEFAULT_MODEL, *, setup: Setup) -> None:
    """See it work on a small generated sample."""
    from tyco.data.generated import demo_sample
    from tyco.data.table import Table
    from tyco.evaluate.comparison import compare

    learner, sample = setup.model(model, to_save=True), demo_sample()
    say(f"A generated sample, not real people or films: {sample.ratings}.", wrap=True)
    started = time.perf_counter()
    learner.fit(sample.ratings, items=sample.items)
    seconds, machine = time.perf_counter() - started, installation(setup.threads)
    threads = f"{machine['threads']} thread{'s' * (machine['threads'] > 1)}"
    say(f"Fitted {model} in {seconds:.2f} s, on the {machine['simd']} kernels with {threads}.")

    if learner.has_groups:
        groups = learner.item_groups(2)
        _heading(f"{min(GROUPS_SHOWN, len(groups))} of the {len(groups)} groups that it found:")
        show(groups.take(slice(GROUPS_SHOWN)))

    user = learner.users_[0]
    best = with_titles(learner.recommend(user, 5), learner)
    _heading(f"Recommendations for user {user}:")
    show(Table({name: best[name] for name in ("rank", "item", "title", "prediction")}))
    _heading("The reason for the first:")
    say(learner.explain(user, best["item"][0]).sentence, wrap=True)

    rivals = {model: learner, "item mean": "item-mean"}
    result = compare(rivals, sample.ratings, sample.items, seed=setup.seed, k=0)
    _heading("Error in stars on a fifth of the sample, held out of a second fit:")
    show(Table({"model": result["model"], "MAE": result["mae"], "RMSE": result["rmse"]}))

    _heading("On your own file of user, item, rating (--items is optional):")
    say("  tyco evaluate ratings.csv --items items.csv")
    say("  tyco fit ratings.csv --items items.csv -o model.tyco")
    say("  tyco recommend model.tyco --user 1")


def _heading(text: str) -> None:
    say()
    say(text, wrap=True)
