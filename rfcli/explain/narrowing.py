"""Fitting a model again on only some of the features."""

from dataclasses import replace

from rfcli.arrays import Ints
from rfcli.data.sample import Sample
from rfcli.models.settings import ModelSettings


def with_features(sample: Sample, features: Ints | list[int]) -> Sample:
    return replace(sample, x=sample.x[:, features], levels=sample.levels[features])


def for_features(settings: ModelSettings, count: int) -> ModelSettings:
    """The same model for a table of only `count` features, which cannot try more than it has."""
    changes: dict[str, object] = {}
    if settings.takes("max_features") and type(settings.max_features) is int:
        changes["max_features"] = min(settings.max_features, count)
    if settings.takes("models"):
        changes["models"] = [for_features(member, count).model_dump() for member in settings.models]
    if settings.interval:
        changes["interval"] = None
    if settings.quantiles:
        changes["quantiles"] = ()
    return settings.updated(changes)
