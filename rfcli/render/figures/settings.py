"""The `figures` section of the config."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from rfcli.data.settings import Name
from rfcli.errors import InputError
from rfcli.settings import Settings
from rfcli.words import Language

Format = Literal["png", "svg", "pdf"]


class FigureSettings(Settings):
    formats: Annotated[tuple[Format, ...], Field(min_length=1)] = ("png", "svg")
    language: Language = "en"
    dpi: Annotated[int, Field(ge=50, le=1200)] = 200
    font: str | None = None
    plane: Literal["auto"] | tuple[str, str] = "auto"
    bootstrap: bool = False
    labels: dict[Name, Name] = Field(default_factory=dict)

    @field_validator("formats", mode="before")
    @classmethod
    def _accept_one_format(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("plane", mode="before")
    @classmethod
    def _name_two_features(cls, value: object) -> object:
        if value == "auto":
            return value
        names = [str(name) for name in value] if isinstance(value, list | tuple) else []
        if len(names) != 2 or names[0] == names[1]:
            raise InputError.of("setting.plane")
        return names
