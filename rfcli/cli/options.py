"""The options that the commands share, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def text_option(metavar: str, description: str) -> Any:
    """Values stay text here. The config checks them, so each rule and message exists once."""
    return Option(metavar=metavar, help=description)


@dataclass(frozen=True)
class Shared:
    target: Annotated[str | None, text_option("COLUMN", "The column to predict.")] = None
    event: Annotated[
        str | None,
        text_option("COLUMN", "For survival: whether the target's time ended in the event."),
    ] = None
    drop: Annotated[
        list[str] | None, text_option("A,B", "Columns to leave out, on top of the config's.")
    ] = None
    use: Annotated[str | None, text_option("A,B", "Learn from these columns only.")] = None
    id: Annotated[
        str | None, text_option("COLUMN", "An identifier: no feature, but copied to predictions.")
    ] = None
    sheet: Annotated[str | None, text_option("NAME", "The sheet of a workbook.")] = None
    task: Annotated[
        str | None, text_option("TASK", "classification, regression, survival or anomaly.")
    ] = None
    trees: Annotated[str | None, text_option("N", "How many trees.")] = None
    max_depth: Annotated[str | None, text_option("N", "The depth limit, or none.")] = None
    max_features: Annotated[
        str | None,
        text_option(
            "RULE", "Features tried per split: sqrt, third, log2, all, a count or a share."
        ),
    ] = None
    seed: Annotated[
        str | None, text_option("N", "The model's seed; data and split have theirs.")
    ] = None
    language: Annotated[str | None, text_option("en|zh", "Of messages, figures and report.")] = None
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, max=1024, help="How many cores to use; by default, all."),
    ] = None
    set: Annotated[
        list[str] | None, text_option("KEY=VALUE", "Set any config key; may be repeated.")
    ] = None
    out: Annotated[
        Path | None, text_option("DIR", "The run folder: new, empty, or an earlier run to replace.")
    ] = None
    no_figures: Annotated[bool, Option("--no-figures", help="Write the tables only.")] = False
    quiet: Annotated[bool, Option("--quiet", help="Print only results and warnings.")] = False

    @property
    def asks_for_chinese(self) -> bool:
        """For what is said before the config has been read."""
        is_set = "figures.language=zh" in (self.set or ())
        return self.language == "zh" if self.language else is_set


Command = Callable[..., None]


def with_shared(*, but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Show typer the fields of `Shared` as options, and hand the command one `shared` object."""
    taken = [field for field in fields(Shared) if field.name not in but]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**given: Any) -> None:
            command(Shared(**{field.name: given.pop(field.name) for field in taken}), **given)

        own = list(inspect.signature(command).parameters.values())[1:]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = own + [
            inspect.Parameter(field.name, keyword, default=field.default, annotation=field.type)
            for field in taken
        ]
        gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return gather

    return decorate
