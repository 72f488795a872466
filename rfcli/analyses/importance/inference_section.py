"""What is shown of p-values, the feature curve and interactions."""

from collections.abc import Iterator

from rfcli.analyses.importance.summary import DISCOVERY_RATE, FeatureRanking, ImportanceSummary
from rfcli.analyses.result import Result
from rfcli.render.document import DisplayTable
from rfcli.render.prose import Prose, alike, number, probability, span
from rfcli.runs.tables import first

INTERACTION_RATE = 0.001
"""It is strict, as its test allows only roughly for every additive shape."""
_NAMED = 10


def sentences(
    result: Result[ImportanceSummary], ranking: FeatureRanking, say: Prose
) -> Iterator[str]:
    tested, smallest = result.summary.significance, result.summary.smallest
    if tested is not None:
        found = list(ranking.leading["feature"][ranking.leading["q_value"] < DISCOVERY_RATE])
        yield say.sentences(
            [
                say(
                    "text.model_p",
                    count=tested.permutations,
                    p=probability(tested.model_p),
                    least=probability(1 / (1 + tested.permutations)),
                ),
                say("text.significant", count=len(found), names=say.some_names(found, _NAMED))
                if found
                else say("text.none_significant"),
                say("text.smallest_p", p=probability(tested.smallest_p)),
            ]
        )
    if smallest is not None and (curve := result.table("feature_curve")) is not None:
        own, every = first(curve, features=len(smallest.features)), curve.iloc[-1]
        assert own is not None
        yield say("text.curve_noise") if ranking.may_be_noise else say(
            "text.smallest", count=len(smallest.features), metric=say.metric(own["metric"]),
            score=number(own["value"]), every=number(every["value"]), total=every["features"],
            names=say.some_names(smallest.features, _NAMED),
        )  # fmt: skip
    if (pairs := result.table("interactions")) is not None:
        real = pairs[pairs["q_value"] < INTERACTION_RATE].head(0 if ranking.may_be_noise else 3)
        named = [
            say("text.pair", first=say.name(a), second=say.name(b))
            for a, b in real[["first", "second"]].to_numpy()
        ]
        yield (
            say("text.interacting", pairs=say("join.pairs").join(named), count=len(pairs))
            if named
            else say("text.no_interaction", count=len(pairs), q=probability(pairs["q_value"].min()))
        )


def tables(result: Result[ImportanceSummary], say: Prose) -> Iterator[DisplayTable]:
    if (curve := result.table("feature_curve")) is not None:
        rows = [
            [f"{row['features']:,}", number(row["value"]), span(row)] for _, row in curve.iterrows()
        ]
        header = [
            say("head.features"),
            say.metric(curve["metric"].iloc[0], True),
            say("head.interval"),
        ]
        yield DisplayTable(
            say("table.feature_curve"), header, rows, "rrr", say("table.feature_curve_note")
        )
    if (pairs := result.table("interactions")) is not None:
        cells = (
            map(str, pairs["rank"]),
            map(say.dated, pairs["first"]),
            map(say.dated, pairs["second"]),
            alike(pairs["value"]),
            map(probability, pairs["q_value"]),
        )
        header = say.heads("rank", "feature", "partner", "strength", "q_value")
        note = say("table.interactions_note")
        yield DisplayTable(
            say("table.interactions"), header, list(zip(*cells, strict=True)), "rllrr", note
        )
