"""Random forests in pure NumPy, and the experiment runner built on them."""

# Not imported from typing: until `rf` has its handler, every millisecond leaves Ctrl-C unguarded.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from rfcli.errors import InputError
    from rfcli.estimators.forests import (
        ExtraTreesClassifier,
        ExtraTreesRegressor,
        RandomForestClassifier,
        RandomForestRegressor,
    )
    from rfcli.experiment import Experiment
    from rfcli.models.storage.file import load

__version__ = "0.1.0"

__all__ = [
    "Experiment",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "InputError",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "load",
]


def __getattr__(name: str) -> object:
    """Import an export on first use, so that `rf --help` need not load NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'rfcli' has no attribute {name!r}")
    from importlib import import_module

    homes = {"Experiment": "experiment", "InputError": "errors", "load": "models.storage.file"}
    home = homes.get(name, "estimators.forests")
    return getattr(import_module(f"rfcli.{home}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
