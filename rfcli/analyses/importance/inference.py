"""The optional tables that refit or probe the model: p-values, the feature curve, interactions."""

import numpy as np
import pandas as pd

from rfcli.analyses.contents import Draft
from rfcli.analyses.importance.methods import Methods
from rfcli.analyses.importance.summary import Significance, Smallest
from rfcli.arrays import Ints
from rfcli.data.folds import FoldPlan
from rfcli.data.splits import holdout
from rfcli.explain.effects import chosen_rows
from rfcli.explain.interactions import Pair, interactions
from rfcli.explain.narrowing import for_features
from rfcli.explain.refitting import (
    HELD_OUT_SHARE,
    best_first,
    feature_curve,
    null_distribution,
    p_values,
    q_values,
)
from rfcli.explain.settings import FeatureChoice, ImportanceSettings
from rfcli.metrics.estimate import Z
from rfcli.metrics.intervals import interval, symmetric
from rfcli.metrics.names import higher_is_better
from rfcli.tuning.nested import rows_digest
from rfcli.words import message

SELECTED = "selected.yaml"
PAIRED_FEATURES, DRAWN_PAIRS = 8, 3


def add_p_values(draft: Draft) -> Significance:
    session, table, count = (
        draft.session,
        draft.tables["importance"],
        draft.session.config.importance.permutations,
    )
    with session.progress(message("progress.targets")) as progress:
        learner = session.learner(session.config.model)
        values = null_distribution(learner, session.dataset.train, count, session.jobs, progress)
    features, p = session.dataset.schema.features, p_values(values[:, :-1])
    tested = pd.DataFrame({"p_value": p, "q_value": q_values(p)}, index=features)
    draft.tables["importance"] = table.join(tested, on="feature")
    draft.tables["null_losses"] = pd.DataFrame(
        {"shuffle": range(len(values)), "loss": -values[:, -1]}
    )
    return Significance(
        permutations=count,
        model_p=p_values(values[:, -1:])[0],
        smallest_p=1 / (1 + count * len(features)),
    )


def add_curve(draft: Draft) -> Smallest | None:
    session, config, dataset = draft.session, draft.session.config, draft.session.dataset
    learner, metric, rows, errors = session.learner(config.model), session.metric, [], []
    with session.progress(message("progress.curve")) as progress:
        curve = feature_curve(
            learner, dataset.train, FoldPlan.of(config.split), session.jobs, progress
        )
    for size, scored in sorted(curve.items()):
        voted = scored.voted()
        if found := voted.estimates([metric]).get(metric):
            rows.append((size, metric, found.value, *interval(metric, found, *voted.sample.ties)))
            errors.append((found.value - symmetric(found, *voted.sample.ties)[0]) / Z)
    table = pd.DataFrame(rows, columns=["features", "metric", "value", "low", "high"])
    draft.tables["feature_curve"] = table
    if not rows:
        return None
    gain = table["value"].to_numpy() * (1 if higher_is_better(metric) else -1)
    size = rows[int(np.argmax(gain >= gain.max() - np.nan_to_num(errors[gain.argmax()])))][0]
    features = [
        dataset.schema.features[at]
        for at in best_first(learner, dataset.train, session.jobs)[0][:size]
    ]
    if config.data.path:
        source = {
            name: column.name for column in dataset.schema.columns for name in column.features
        }
        use = tuple(dict.fromkeys(source[name] for name in features))
        chosen = config.updated("data", use=use).updated("figures", plane="auto")
        kept = config.model.model_dump(include={"interval", "quantiles"})
        draft.files[SELECTED] = chosen.model_copy(update={
            "model": for_features(config.model, size).updated(kept),
            "importance": ImportanceSettings(),
            "selected": FeatureChoice(
                chosen=use, among=config.data.use, rows=rows_digest(dataset.train)
            ),
        })  # fmt: skip
    return Smallest(features=features, is_written=bool(config.data.path))


def add_interactions(draft: Draft, methods: Methods, ranking: Ints) -> None:
    session, schema, seed = draft.session, draft.session.dataset.schema, draft.session.config.seed
    train, held, predictor = session.dataset.train, session.dataset.test, methods.predictor
    if held is None:
        train, held = map(train.take, holdout(train, HELD_OUT_SHARE, session.config.split.seed))
        predictor = session.learn(session.config.model, train)
    held = held.take(chosen_rows(held, methods.settings.rows, seed))
    pairs = interactions(predictor, train, held, ranking[:PAIRED_FEATURES].tolist())
    if not pairs:
        return

    def names(pair: Pair) -> dict[str, str]:
        return {
            "first": schema.features[pair.first.feature],
            "second": schema.features[pair.second.feature],
        }

    q = q_values(np.array([pair.p_value for pair in pairs]))
    draft.tables["interactions"] = pd.DataFrame(
        names(pair) | {"value": pair.strength, "rank": at + 1, "q_value": q[at]}
        for at, pair in enumerate(pairs)
    )
    draft.tables["pair_dependence"] = pd.DataFrame(
        names(pair) | {
            "output": schema.outputs[pair.output],
            "first_value": schema.format_value(pair.first.feature, float(pair.first.grid[i])),
            "second_value": schema.format_value(pair.second.feature, float(pair.second.grid[j])),
            "value": value,
        }
        for pair in pairs[:DRAWN_PAIRS]
        for (i, j), value in np.ndenumerate(pair.surface)
    )  # fmt: skip
