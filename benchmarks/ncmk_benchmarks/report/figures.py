"""Charts drawn with matplotlib. A solver has one colour, marker and dash in all of them."""

import io
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from .document import Chart, Panel, text

Looks = dict[str, dict[str, Any]]

# Ten colours and eleven markers, so that a pair comes again only after 110 solvers.
_MARKERS = "os^Dv<P>Xph"
_DASHES = ["-", "--", ":"]
_LONGEST_LABEL = 36
_LEGEND_ROWS = 24
_AT_ONCE = 6
_GREY = {"color": "#d4d4d4", "linewidth": 0.7, "markersize": 3, "zorder": 1.6}
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.3,
    "lines.markersize": 5,
    "lines.markeredgewidth": 0.9,
}
_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}


def _look(index: int, kind: str) -> dict[str, Any]:
    return {
        "color": f"C{index % 10}",
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "none" if index // 10 % 2 else f"C{index % 10}",
        "linestyle": "none" if kind == "dots" else _DASHES[index // 10 % len(_DASHES)],
    }


def _plot(axes: Axes, panel: Panel, kind: str, looks: Looks) -> None:
    steps = kind == "steps"
    for solver, own in panel.points.groupby("solver"):
        # A profile is marked only where it rises.
        marked = (np.diff(own["y"], prepend=0) > 0).tolist() if steps else None
        drawing = "steps-post" if steps else "default"
        look = looks.get(str(solver), _GREY if steps else _GREY | {"marker": "o", "ls": "none"})
        axes.plot(own["x"], own["y"], drawstyle=drawing, markevery=marked, **look)
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, xscale="log")
    axes.set(**({"ylim": (-0.02, 1.03)} if steps else {"yscale": "log"}))
    for axis in [axes.xaxis] if steps else [axes.xaxis, axes.yaxis]:
        low, high = axis.get_view_interval()
        if high / low < 4:
            axis.set_major_locator(MaxNLocator(5))
        elif high / low < 100:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())
    if kind == "lines" and len(sizes := panel.points["x"].unique()) <= 8:
        axes.set_xticks(sizes)


def _label(solver: str) -> str:
    """Shorten a long name in the middle, since options differ at its end."""
    name, half = text(solver), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}"


def _legend(owner: Figure | Axes, looks: Looks, **placing: Any) -> None:
    handles = [Line2D([], [], **look) for look in looks.values()]
    legend = owner.legend(handles, ["?"] * len(looks), frameon=False, **placing)
    # Set afterwards, because a legend may drop labels that start with an underscore.
    for entry, solver in zip(legend.get_texts(), looks, strict=True):
        entry.set_text(_label(solver))


def _together(chart: Chart, looks: Looks) -> Figure:
    """Draw the panels side by side, with one legend."""
    columns = -(-len(looks) // _LEGEND_ROWS)
    height = max(3.6, 0.19 * min(len(looks), _LEGEND_ROWS) + 0.4)
    figure = Figure(figsize=(7 + 2 * columns, height), layout="constrained")
    for place, panel in enumerate(chart.panels, 1):
        _plot(figure.add_subplot(1, len(chart.panels), place), panel, chart.kind, looks)
    _legend(figure, looks, loc="outside right upper", ncols=columns)
    return figure


def _in_turns(chart: Chart, looks: Looks) -> Figure:
    """Repeat one crowded panel, each time with a few solvers in colour and the rest in grey."""
    rows, names = -(-len(looks) // (2 * _AT_ONCE)), list(looks)
    figure = Figure(figsize=(9, 3.3 * rows), layout="constrained")
    for place, turn in enumerate(np.array_split(range(len(names)), 2 * rows), 1):
        own = {names[index]: looks[names[index]] for index in turn}
        axes = figure.add_subplot(rows, 2, place)
        _plot(axes, chart.panels[0], chart.kind, own)
        _legend(axes, own, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return figure


def _draw(chart: Chart, solvers: list[str]) -> Figure:
    shown = {solver for panel in chart.panels for solver in panel.points["solver"]}
    looks = {s: _look(index, chart.kind) for index, s in enumerate(solvers) if s in shown}
    crowded = chart.kind != "lines" and len(looks) > _AT_ONCE
    return (_in_turns if crowded else _together)(chart, looks)


def render(chart: Chart, solvers: list[str]) -> dict[str, bytes]:
    """Return the chart as svg, pdf and png."""
    files = {}
    style: Any = ["default", _STYLE, {"svg.hashsalt": chart.name}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _draw(chart, solvers)
        for kind, metadata in _METADATA.items():
            figure.savefig(buffer := io.BytesIO(), format=kind, dpi=150, metadata=metadata)
            figure.set_layout_engine("none")
            files[kind] = buffer.getvalue()
    return files
