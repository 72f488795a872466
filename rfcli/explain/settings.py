"""The `importance` section of the config."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from rfcli.data.settings import Names
from rfcli.settings import Settings

Method = Literal["oob_permutation", "permutation", "conditional", "mdi", "shap"]
RowLimit = Annotated[int, Field(ge=10)] | Literal["auto", "all"]


class FeatureChoice(Settings):
    """The choice behind `data.use`, as `selected.yaml` records it, so that it can be made again."""

    chosen: Names
    among: Names
    """The `data.use` that it started from."""
    rows: str
    """A digest of which rows had a say."""


class ImportanceSettings(Settings):
    # A column may be headed 2024, which YAML reads as a number.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    repeats: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = Field(
        "auto", description="Shuffles of each column; auto is 10, or fewer with many rows or trees."
    )
    method: Method = Field("oob_permutation", description="The method ranked and plotted first.")
    metric: str = Field(
        "auto", description="What a shuffle is scored by; auto is brier or squared error."
    )
    rows: RowLimit = Field(
        "auto", description="The most rows to measure on; auto is 10,000, more for a rare class."
    )
    groups: Literal["auto", "none"] | dict[str, list[str]] = Field(
        "auto", description="Columns also shuffled together: auto, none or {name: [columns]}."
    )
    group_threshold: float = Field(
        0.75, gt=0, le=1, description="The association that every pair in a found group reaches."
    )
    per_class: bool = Field(False, description="Also measure on the rows of each class.")
    select: bool = Field(False, description="A confirmed, tentative or rejected verdict each.")
    p_values: bool = Field(
        False, description="Test the model and each feature on shuffled targets."
    )
    permutations: int = Field(
        100, ge=19, le=100_000, description="How often the target is shuffled."
    )
    curve: bool = Field(False, description="The score against the number of features.")
    interactions: bool = Field(False, description="Rank the pairs among the leading features.")
    dependence: int = Field(
        6, ge=0, le=100, description="How many top features get partial dependence and ICE curves."
    )
    shap: bool = Field(False, description="Exact SHAP values, for models made of trees.")
    shap_rows: int = Field(200, ge=1, description="The most rows that get SHAP values.")

    @field_validator("groups", mode="before")
    @classmethod
    def _null_means_none(cls, groups: Any) -> Any:
        return "none" if groups is None or groups is False else groups
