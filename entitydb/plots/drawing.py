"""Draw a chart with Matplotlib. Every label is set as plain text, never as a formula."""

import io
import os
from collections.abc import Sequence
from datetime import date
from numbers import Number
from pathlib import Path
from typing import Any

from entitydb.errors import InvalidValue, import_extra
from entitydb.plots.panels import MOST_NAMED, Chart, Panel, Series
from entitydb.schema.display import clipped, counted

# Okabe and Ito's colours, which stay apart for readers who are colour-blind.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_PLAIN = {"parse_math": False, "usetex": False}
_MOST_MARKED = 25  # points of a line
_MOST_ACROSS = 4  # panels


def draw(chart: Chart, ax: Any = None) -> Any:
    """Draw on some axes, or else in a new figure of pyplot's. Give the first axes."""
    if ax is None:
        return _fill(import_extra("matplotlib.pyplot", "plot").figure, chart)
    if not isinstance(ax, import_extra("matplotlib.axes", "plot").Axes):
        raise InvalidValue("ax takes one Axes of Matplotlib's, as an earlier plot() gave.")
    if (panels := sum(map(len, chart.rows))) > 1:
        raise InvalidValue(
            f"This figure has {panels} panels, and ax is one. Choose with x= and y=."
        )
    earlier = ax.get_ylabel()
    _panel(ax, chart.rows[0][0])
    if earlier not in ("", ax.get_ylabel()):  # the legend tells the two apart
        ax.set_ylabel("")
    _legend(ax, chart.rows[0][0], [ax])
    _note(ax, chart.note)
    return ax


def check_file(name: str) -> None:
    """Refuse, before any long work, a file that `save` could not write."""
    path = Path(os.path.expanduser(name))
    if path.suffix.lower() not in (".png", ".svg"):
        raise InvalidValue(f"A figure's name must end in .png or .svg, unlike {name}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidValue(f"Cannot write {name}. Name a file in a folder that exists.")
    import_extra("matplotlib", "plot")


def save(chart: Chart, name: str) -> None:
    """Write a chart to a file, with no need of a display. The same chart gives the same bytes."""
    matplotlib, path = import_extra("matplotlib", "plot"), Path(os.path.expanduser(name))
    figure = _fill(import_extra("matplotlib.figure", "plot").Figure, chart).figure
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "entitydb"}):
        drawn = io.BytesIO()  # so that a failure spoils no earlier file
        figure.savefig(drawn, format=path.suffix[1:].lower(), dpi=300, metadata={"Date": None})
    path.write_bytes(drawn.getvalue())


def _fill(new_figure: Any, chart: Chart) -> Any:
    across = min(len(chart.rows[0]), _MOST_ACROSS)
    rows = [row[at : at + across] for row in chart.rows for at in range(0, len(row), across)]
    width = 6.4 if across == 1 else 0.7 + 2.3 * across
    height = 3.8 if len(rows) == across == 1 else 0.6 + 2.2 * len(rows)
    figure = new_figure(figsize=(width, height), layout="constrained")
    grid = figure.subplots(len(rows), across, squeeze=False, sharex=across == 1, sharey="row")
    for axes, row in zip(grid, rows, strict=True):
        for place, ax in enumerate(axes):
            if place >= len(row):
                ax.remove()
                continue
            _panel(ax, row[place])
            if place:
                ax.set_ylabel("")
            if across == 1 and row is not rows[-1]:
                ax.set_xlabel("")
    _legend(grid[0][0], rows[0][0], figure.axes)
    _note(grid[0][0], chart.note)
    return grid[0][0]


def _text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else clipped(value, 40)


def _note(ax: Any, note: str) -> None:
    if note:
        ax.set_title(note, loc="left", fontsize="small", color="0.35", **_PLAIN)


def _panel(ax: Any, panel: Panel) -> None:
    for place, (series, colour) in enumerate(zip(panel.series, _colours(ax, panel), strict=True)):
        label = ", ".join(map(_text, series.key))
        look = {"color": colour, "label": label if len(panel.series) <= MOST_NAMED else None}
        if panel.style == "lines":
            _line(ax, panel, series, look)
        else:
            _marks(ax, panel, series, place, look)
    ax.set_xlabel(_text(panel.x), **_PLAIN)
    ax.set_ylabel(_text(panel.y), **_PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    _scale(ax, panel)


def _scale(ax: Any, panel: Panel) -> None:
    if panel.categories:
        labels = list(map(_text, panel.categories))
        crowded = max(map(len, labels)) * len(labels) > ax.bbox.width / ax.figure.dpi * 10
        turned = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
        ax.set_xticks(range(len(labels)), labels, **turned, **_PLAIN)
        ax.set_xlim(-0.6, len(labels) - 0.4)
        return
    values = [x for series in panel.series for x in series.x]
    if all(type(x) is int for x in values):
        ax.locator_params(axis="x", integer=True)
    elif isinstance(values[0], date):
        dates = import_extra("matplotlib.dates", "plot")
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if panel.x == "tick" and panel.style == "lines":
        ax.margins(x=0.01)


def _line(ax: Any, panel: Panel, series: Series, look: dict[str, Any]) -> None:
    count = len(panel.series)
    marked = len(series.x) == 1 or (panel.x != "tick" and len(series.x) <= _MOST_MARKED)
    look = look | {"marker": "o" if marked else None, "markersize": 4, "linewidth": 1.6}
    if count > MOST_NAMED:
        look |= {"linewidth": 0.9, "alpha": 1 if _levels(panel) else max(0.1, 2.5 / count**0.5)}
    if series.band and panel.has_bands:
        ax.fill_between(series.x, *series.band, color=look["color"], alpha=0.16, linewidth=0)
    ax.plot(series.x[: series.complete], series.y[: series.complete], **look)
    if series.complete is not None:
        rest = slice(max(series.complete - 1, 0), None)
        ax.plot(series.x[rest], series.y[rest], **look | {"label": None}, linestyle=(0, (3, 1.5)))


def _marks(ax: Any, panel: Panel, series: Series, place: int, look: dict[str, Any]) -> None:
    """Draw points or bars. Over a category, each series has a slot beside the others."""
    x, slot = series.x, (0.8 if panel.style == "bars" else 0.5) / len(panel.series)
    if panel.categories:
        shift = (place - (len(panel.series) - 1) / 2) * slot
        x = [panel.categories.index(value) + shift for value in x]
    if panel.style == "bars":
        ax.bar(x, series.y, slot, **look)
        return
    if series.band and panel.has_bands:
        ax.vlines(x, *series.band, color=look["color"], alpha=0.5)
    dense = {"markersize": 3.5, "alpha": 0.6} if len(x) > _MOST_MARKED else {}
    ax.plot(x, series.y, "o", markeredgewidth=0, **look, **dense)


def _levels(panel: Panel) -> list[float] | None:
    """Give the number that each series stands for, if they are many and differ in just that."""
    if len(panel.series) <= MOST_NAMED or len(panel.keys) != 1 or panel.keys[0].endswith("_id"):
        return None
    keys = [series.key[0] for series in panel.series]
    return list(map(float, keys)) if all(isinstance(key, Number) for key in keys) else None


def _shading(levels: list[float]) -> Any:
    colours = import_extra("matplotlib.colors", "plot")
    viridis = import_extra("matplotlib", "plot").colormaps["viridis"]
    shades = colours.ListedColormap(viridis.colors[:225])  # its yellow end is lost on white
    scale = colours.Normalize(min(levels), max(levels))
    return import_extra("matplotlib.cm", "plot").ScalarMappable(scale, shades)


def _colours(ax: Any, panel: Panel) -> Sequence[Any]:
    if levels := _levels(panel):
        return list(_shading(levels).to_rgba(levels))
    used = len(_named(ax))  # by an earlier plot on these axes
    if len(panel.series) > MOST_NAMED:
        return [_COLOURS[used % len(_COLOURS)]] * len(panel.series)
    return [_COLOURS[(used + place) % len(_COLOURS)] for place in range(len(panel.series))]


def _named(ax: Any) -> list[Any]:
    """List what belongs in a legend. Matplotlib would leave out a label such as `_x`."""
    drawn = [*ax.lines, *ax.containers]
    return [each for each in drawn if not each.get_label().startswith(("_child", "_container"))]


def _legend(ax: Any, panel: Panel, beside: list[Any]) -> None:
    title = ", ".join(map(_text, panel.keys))
    if levels := _levels(panel):
        bar = ax.figure.colorbar(_shading(levels), ax=beside, aspect=30, pad=0.02)
        bar.set_label(title, **_PLAIN)
        bar.outline.set_visible(False)
    elif len(panel.series) > MOST_NAMED:
        many = counted(len(panel.series), "line" if panel.style == "lines" else "group")
        ax.set_title(many, loc="right", fontsize="small", color="0.35", **_PLAIN)
    elif len(named := _named(ax)) > 1 or panel.keys:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        legend = ax.legend(named, [""] * len(named), frameon=False, alignment="left", **place)
        legend.set_title(title.replace(", ", ",\n"))
        legend.get_title().set(**_PLAIN)
        for text, each in zip(legend.get_texts(), named, strict=True):
            text.set(text=each.get_label(), **_PLAIN)
