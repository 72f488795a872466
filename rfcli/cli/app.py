"""The commands as users type them. In a docstring, \\b keeps the next lines from being wrapped."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import rfcli
from rfcli.cli import launch
from rfcli.cli.errors import handled
from rfcli.cli.options import Shared, text_option, with_shared

app = Typer(
    add_completion=False,
    # Help drawn by rich would take longer to import than all the rest of it.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_SOURCE = "A preset, a YAML config, a table (with --target), a run folder, or latest."
Source = Annotated[str | None, Argument(metavar="SOURCE", help=_SOURCE, show_default=False)]
Refit = Annotated[
    bool, Option("--refit", help="After evaluating, save models fitted on all labelled rows.")
]
Force = Annotated[bool, Option("--force", help="Let --to replace a file that rf did not write.")]
Cluster = Annotated[
    str | None, text_option("ADDRESS", "The Dask scheduler for trials and for auto's members.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"rf {rfcli.__version__}")
        raise Exit


@app.callback()
def top(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Random-forest experiments. Each command writes a folder of tables and figures in outputs/.

    \b
    Examples:
      rf sweep --trees 1,5,25,101
      rf report my.csv --target y
    """


@app.command()
@with_shared()
def data(shared: Shared, source: Source = None) -> None:
    """Read or generate the data, summarise each column and plot it.

    \b
    Examples:
      rf data moons
      rf data my.csv --target y
    """
    with handled(shared.asks_for_chinese):
        launch.command("data", source, shared)


@app.command()
@with_shared()
def train(
    shared: Shared,
    source: Source = None,
    refit: Refit = False,
    cluster: Cluster = None,
) -> None:
    """Fit a model, evaluate it and save it.

    \b
    Examples:
      rf train moons --set compare=tree,linear,boosting
      rf train my.csv --target y --refit
    """
    with handled(shared.asks_for_chinese):
        launch.command("train", source, shared, cluster=cluster, refit=refit)


@app.command()
@with_shared()
def sweep(
    shared: Shared,
    source: Source = None,
    repeats: Annotated[str | None, text_option("N", "Model seeds per setting.")] = None,
    sample: Annotated[str | None, text_option("N", "Try N random settings of the grid.")] = None,
    resume: Annotated[bool, Option("--resume", help="Finish a sweep that stopped early.")] = False,
    cluster: Cluster = None,
) -> None:
    """Vary the settings and find the best.

    Here --trees, --max-depth and --max-features take lists, which replace the config's grids.

    \b
    Examples:
      rf sweep --trees 1,5,25,101
      rf sweep my.csv --target y --max-depth 4,8,none --repeats 3
    """
    with handled(shared.asks_for_chinese):
        flags = {"sweep_repeats": repeats, "sample": sample}
        if resume:
            launch.resume(source, shared, flags, cluster)
        else:
            launch.command("sweep", source, shared, flags, cluster=cluster)


@app.command()
@with_shared()
def importance(
    shared: Shared,
    source: Source = None,
    repeats: Annotated[str | None, text_option("N", "Shuffles of each column.")] = None,
) -> None:
    """Rank the features.

    \b
    Examples:
      rf importance moons
      rf importance my.csv --target y --set importance.select=true
    """
    with handled(shared.asks_for_chinese):
        launch.command("importance", source, shared, {"importance_repeats": repeats})


@app.command()
@with_shared(
    but=("target", "event", "use", "drop", "task", "trees", "max_depth", "max_features", "seed")
)
def predict(
    shared: Shared,
    run: Annotated[str, Argument(metavar="RUN", help="A run folder with a model, or latest.")],
    file: Annotated[Path, Argument(metavar="FILE", help="The table of new rows.")],
    to: Annotated[
        Path | None,
        text_option("FILE", "Also write just the identifier and target, .csv or .xlsx."),
    ] = None,
    force: Force = False,
    explain: Annotated[bool, Option("--explain", help="Add each row's SHAP values.")] = False,
    model: Annotated[
        str | None, text_option("NAME", "One of the compared models, or best.")
    ] = None,
    probability: Annotated[
        bool, Option("--probability", help="Give --to probabilities in place of classes.")
    ] = False,
) -> None:
    """Apply a saved model to a new table.

    --id, --sheet and reading keys such as --set data.encoding=gbk describe FILE.

    \b
    Example:
      rf predict latest new.csv --to answers.csv
    """
    with handled(shared.asks_for_chinese):
        launch.predict(
            run,
            shared,
            file,
            to,
            force=force,
            explain=explain,
            model=model,
            probability=probability,
        )


@app.command()
@with_shared(but=("target", "event", "task"))
def impute(
    shared: Shared,
    file: Annotated[str, Argument(metavar="FILE", help="The table, or a config that names it.")],
    to: Annotated[Path, text_option("FILE", "Where to write the filled table, .csv or .xlsx.")],
    force: Force = False,
) -> None:
    """Fill a table's blanks by iterated forests.

    This is for other tools: rf train takes blanks as they are.

    \b
    Example:
      rf impute my.csv --to filled.csv
    """
    with handled(shared.asks_for_chinese):
        launch.impute(file, shared, to, force)


@app.command()
@with_shared()
def report(
    shared: Shared,
    sources: Annotated[list[str] | None, Argument(metavar="SOURCE", help=_SOURCE)] = None,
    check: Annotated[
        bool,
        Option(
            "--check", help="Recompute, write nothing, and exit 3 if the stored numbers differ."
        ),
    ] = False,
    refit: Refit = False,
    cluster: Cluster = None,
) -> None:
    """Write one HTML page and all the figures.

    Run folders are redrawn from their tables. Any other source is first run through data, train,
    sweep and importance. With no source, the latest run is used.

    \b
    Examples:
      rf report moons
      rf report my.csv --target y --language zh
    """
    with handled(shared.asks_for_chinese):
        launch.report(sources or [None], shared, check, refit, cluster)


@app.command()
def runs(
    directory: Annotated[Path, Argument(metavar="DIR", help="Where the runs are.")] = Path(
        "outputs"
    ),
    last: Annotated[int, Option(metavar="N", min=1, help="How many of the newest to show.")] = 50,
) -> None:
    """List the runs, their scores and the settings that differ.

    \b
    Example:
      rf runs --last 5
    """
    with handled():
        launch.runs(directory, last)
