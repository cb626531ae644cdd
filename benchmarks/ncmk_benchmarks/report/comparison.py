"""One run beside another."""

import numpy as np
import pandas as pd

from .document import Section, Table, text
from .trials import comparable


def _change(pairs: pd.DataFrame) -> dict[str, float]:
    here, there = pairs["solved"], pairs["solved_other"]
    ratios = (pairs["charged"] / pairs["charged_other"])[here & there]
    return {
        "shared": len(pairs),
        "both verified": len(ratios),
        "only here": (here & ~there).sum(),
        "only there": (~here & there).sum(),
        "time here / there": np.exp(np.log(ratios).mean()),
        "least": ratios.min(),
        "greatest": ratios.max(),
    }


def comparison(trials: pd.DataFrame, others: pd.DataFrame, name: str) -> Section:
    """Compare each solver with itself in the run `name`, where fingerprint and tolerance match."""
    section = Section(f"Compared with {text(name)}")
    for where, group in comparable(trials):
        for _, other in comparable(others):
            pairs = group.merge(other, on=["solver", "fingerprint", "tol"], suffixes=("", "_other"))
            if pairs.empty:
                continue
            table = pd.DataFrame([{"solver": s} | _change(p) for s, p in pairs.groupby("solver")])
            first, total = pairs.iloc[0], _change(pairs)
            caveat = "".join(
                f" The runs differ in {key} ({text(first[key])} here, "
                f"{text(first[f'{key}_other'])} there), which the ratios include."
                for key in ("machine", "threads")
                if first[key] != first[f"{key}_other"]
            )
            speed = f"takes {text(total['time here / there'])} times as long"
            section.findings.append(
                f"Against {text(name)}{where}, this run "
                f"{speed if total['both verified'] else 'shares no verified answer'}; verified "
                f"answers gained: {total['only here']}, lost: {total['only there']}.{caveat}"
            )
            note = "Geometric mean over the problems verified in both. Below 1, this run is faster."
            section.tables.append(Table("comparison", f"Change{where}", note + caveat, table))
    if not section.tables:
        section.findings.append(
            f"{text(name)} shares no problem, solver and tolerance with this run."
        )
    return section
