"""Who is fastest: shifted geometric means and performance profiles."""

import numpy as np
import pandas as pd

from .document import Chart, Panel, Section, Table, count, text
from .metrics import choose_shift, performance_profile, shifted_geometric_mean
from .trials import CONDITIONS, comparable


def rank(group: pd.DataFrame, shift: float) -> pd.DataFrame:
    """Return the solvers in order, those that ran the most problems first.

    Each is scaled to the first on the problems that both ran, so none gains by skipping hard ones.
    """
    charged = group.pivot(index="fingerprint", columns="solver", values="charged")
    means = charged.apply(lambda times: shifted_geometric_mean(times.dropna(), shift))
    leader = means[charged.count() == charged.count().max()].idxmin()

    def relative(times: pd.Series) -> float:
        both = times.notna() & charged[leader].notna()
        if not both.any():
            return np.nan
        own, best = (shifted_geometric_mean(t[both], shift) for t in (times, charged[leader]))
        return own / best

    solved = group[group["solved"]].groupby("solver")
    columns = {
        "verified": group.groupby("solver")["solved"].sum(),
        "of": charged.count(),
        "mean (s)": means,
        "relative": charged.apply(relative),
        "compile %": (100 * solved["compile"].sum() / solved["seconds"].sum()).round(),
        "worst error": solved["error"].max(),
    }
    table = pd.DataFrame(columns).rename_axis("solver").reset_index()
    return table.sort_values(["of", "relative"], ascending=[False, True])


def fastest_first(trials: pd.DataFrame) -> list[str]:
    """Return the solvers by their mean place in each problem, which orders the legends."""
    if trials.empty:
        return []
    places = trials.groupby([*CONDITIONS, "fingerprint"], dropna=False)["charged"].rank()
    return list(places.groupby(trials["solver"]).mean().sort_values(kind="stable").index)


def _finding(where: str, table: pd.DataFrame, total: int) -> str:
    best, *others = table.to_dict("records")
    rivals = [other for other in others if other["of"] == best["of"] and other["verified"]]
    words = (
        f"{text(best['solver'])} {'leads' if rivals else 'ran'}{where}, with {best['verified']} of "
        f"{count(total, 'problem')} verified and a mean of {text(best['mean (s)'])} s."
    )
    if rivals:
        second = rivals[0]
        words += f" Next is {text(second['solver'])}, at {text(second['relative'])} times that."
    for other in others:
        if other["of"] < best["of"] and other["relative"] < 1:
            words += (
                f" On the {other['of']} that it ran, {text(other['solver'])} takes "
                f"{text(other['relative'])} of that solver's time."
            )
    return words


def ranking(trials: pd.DataFrame) -> Section:
    """Return a table and a profile for each tolerance and machine."""
    section = Section("Speed", main=True)
    for where, group in comparable(trials):
        solved, total = group[group["solved"]], group["fingerprint"].nunique()
        if solved.empty:
            section.findings.append(f"No problem was solved and verified{where}.")
            continue
        shift = choose_shift(solved["charged"])
        table = rank(group, shift)
        note = (
            f"Shifted geometric mean of the total time, with a shift of {shift:g} s, of medians "
            "over repeats. An answer that we could not verify is charged the time limit."
        )
        if (table["of"] < total).any():
            note += (
                " Solvers that did not run every problem come last, and are charged nothing for "
                "the rest. 'relative' compares with the first row on the problems that both ran."
            )
        section.findings.append(_finding(where, table, total))
        section.tables.append(Table("ranking", f"Solvers{where}", note, table))
        if len(table) > 1:
            section.charts.append(_profile(where, group))
    return section


def _profile(where: str, group: pd.DataFrame) -> Chart:
    verified = group.assign(charged=group["charged"].where(group["solved"]))
    times = verified.pivot(index="fingerprint", columns="solver", values="charged")
    points = performance_profile(times)
    panel = Panel("τ, time as a multiple of the fastest", "share of problems verified", points)
    note = (
        f"The share of all {count(len(times), 'problem')} verified within a factor τ of the "
        "fastest solver (Dolan–Moré). Higher is better. A problem that a solver does not "
        "support counts as unsolved here."
    )
    return Chart("profile", f"Performance profile{where}", note, "steps", [panel])


def every_time(trials: pd.DataFrame) -> Section:
    """Return the figures behind the means."""
    section = Section("Every time")
    for where, group in comparable(trials):
        solved = group[group["solved"]]
        times = solved.pivot(index=["problem", "fingerprint"], columns="solver", values="charged")
        order = solved.sort_values(["data", "variant", "kernels", "n", "problem"])["problem"]
        frame = (
            times.droplevel("fingerprint").loc[order.unique()].reset_index(allow_duplicates=True)
        )
        note = "Median total seconds of verified answers."
        section.tables.append(Table("times", f"Seconds{where}", note, frame, folded=True))
    return section
