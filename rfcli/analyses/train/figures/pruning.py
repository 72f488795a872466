"""Loss against the size of the pruned trees."""

from rfcli.render.figures import marks, theme
from rfcli.render.figures.canvas import Canvas
from rfcli.render.figures.plot import Plot
from rfcli.runs.tables import numbers, where


def pruning(canvas: Canvas, plot: Plot) -> None:
    table, axes = plot.tables["pruning"], canvas.panel()
    leaves, loss, error = (numbers(table[name]) for name in ("leaves", "cv", "error"))
    axes.fill_between(leaves, loss - error, loss + error, color=theme.BLUE, alpha=0.15, linewidth=0)
    held_out = axes.plot(leaves, loss, color=theme.BLUE, marker="o", markersize=3)[0]
    fitted = axes.plot(leaves, table["train"], color=theme.ORANGE, linestyle="--")[0]
    used = where(table, used=1).iloc[0]
    line = axes.axvline(used["leaves"], color=theme.GREY, linewidth=0.8)
    canvas.key(held_out, canvas.words("pruning.folds"))
    canvas.key(fitted, canvas.words("pruning.train"))
    canvas.key(line, canvas.words("pruning.used", penalty=used["penalty"]))
    marks.log_counts(canvas, axes, leaves[::-1])
    axes.set_xlabel(canvas.words("pruning.leaves"))
    axes.set_ylabel(canvas.term("metric", used["metric"]))
