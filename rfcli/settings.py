"""The base of every section of the config."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from rfcli.errors import InputError
from rfcli.words import joined, translated


class Settings(BaseModel):
    """Immutable, strict about unknown keys, and built only when first used."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


def requirement(problem: Mapping[str, Any]) -> str:
    """What a value failed to be, from one of pydantic's errors."""
    values = dict(problem.get("ctx", {}))
    if isinstance(values.get("error"), InputError):
        return values["error"].text
    if "expected" in values:
        values["expected"] = joined("join.or", values["expected"].split(" or "))
    return translated(problem["msg"], f"must.{problem['type']}", **values)
