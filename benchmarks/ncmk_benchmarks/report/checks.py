"""Can the answers be trusted: agreement, false claims, and what failed or did not run."""

import numpy as np
import pandas as pd

from ncmk_models.cli.output import plain

from ..store import Row
from .document import Section, Table, count, text
from .trials import NOT_RUN, error_of


def _names(names: pd.Series) -> str:
    return ", ".join(sorted(map(text, set(names))))


def _reason(messages: pd.Series) -> str:
    return " ".join(messages.iloc[0].split())


def _agreement_on(answers: pd.DataFrame) -> Row:
    values = answers.loc[answers["status"] == "optimal", "objective"].astype(float)
    middle, published = values.median(), answers["reference"].astype(float).max()
    solvers = answers["solver"].nunique()
    return {
        "problem": answers["problem"].iloc[0],
        "tolerance": answers["tol"].iloc[0],
        "solvers": solvers,
        "verdict": _names(answers["status"]),
        "objective": f"{middle:#.8g}" if len(values) else None,
        "spread": (values.max() - values.min()) / max(1, abs(middle)) if solvers > 1 else np.nan,
        "published": f"{published:.8g}" if pd.notna(published) else None,
        "from published": (values - published).abs().max() / max(1, abs(published)),
    }


def agreement(solves: list[Row]) -> Section:
    """Compare verified answers with each other, and with published optima."""
    section = Section("Agreement")
    verified = pd.DataFrame([row for row in solves if row["verified"]])
    if verified.empty:
        return section
    problems = verified.groupby(["fingerprint", "tol"], dropna=False, sort=False)
    table = pd.DataFrame([_agreement_on(answers) for _, answers in problems])
    table = table[(table["solvers"] > 1) | table["published"].notna()]
    for column, other in (("spread", "each other"), ("from published", "published optima")):
        if table[column].notna().any():
            worst = table.loc[table[column].idxmax()]
            asked = f", tolerance {worst['tolerance']:g}" if pd.notna(worst["tolerance"]) else ""
            section.findings.append(
                f"Verified objectives differ from {other} by at most {text(worst[column])} "
                f"({text(worst['problem'])}{asked})."
            )
    if len(split := table[table["verdict"].str.contains(",")]):
        section.findings.append(f"Verified verdicts conflict on {_names(split['problem'])}.")
    note = (
        "The median verified objective, the spread from least to greatest, and the largest "
        "distance from the published optimum. Differences are divided by max(1, |objective|)."
    )
    table = table.dropna(axis=1, how="all")
    section.tables.append(Table("agreement", "Objectives", note, table, len(table) > 20))
    return section


def _incidents(rows: list[Row]) -> pd.DataFrame:
    """Return a line for each solver, problem, tolerance and status, with repeats counted."""
    frame = pd.DataFrame(rows).assign(error=[error_of(row) for row in rows])
    groups = frame.groupby(["solver", "problem", "tol", "status"], dropna=False, sort=False)
    return groups.agg(
        runs=("status", "size"),
        error=("error", "max"),
        reason=("message", _reason),
        log=("log", "first"),
    ).reset_index()


def false_claims(solves: list[Row]) -> Section:
    """List the answers that a solver called optimal and our check did not."""
    section = Section("False claims of optimality")
    # An answer that came late has failed for that reason, and may well be right.
    claims = [r for r in solves if r["claimed"] == "optimal" and r["status"] != "time_limit"]
    if false := [row for row in claims if row["status"] != "optimal"]:
        table = _incidents(false).drop(columns=["reason", "log"])
        section.findings.append(
            f"{len(false)} of {count(len(claims), 'claim')} of optimality failed our check, "
            f"from {_names(table['solver'])}."
        )
        note = (
            "The solver said optimal, but the error that we recomputed from the original data does "
            "not bear that out. Solvers stop by their own rules, which are not ours, so an error "
            "just above the tolerance is a near miss and a large one is a wrong answer."
        )
        section.tables.append(Table("claims", "Claims that failed our check", note, table))
    elif claims:
        section.findings.append(f"Every claim of optimality passed our check ({len(claims)} made).")
    return section


def failures(rows: list[Row]) -> Section:
    """List what ran and gave no verified answer, with reasons and logs."""
    section = Section("Failures")
    ran = [row for row in rows if row["status"] not in NOT_RUN]
    if failed := [row for row in ran if not row["verified"] and row["status"] != "done"]:
        table = _incidents(failed)
        totals = table.groupby("status")["runs"].sum().sort_values(ascending=False)
        kinds = ", ".join(f"{runs} {text(status)}" for status, runs in totals.items())
        spared = sum(row["skipped"] for row in failed)
        section.findings.append(
            f"{len(failed)} of {count(len(ran), 'run')} failed: {kinds}."
            + f" Of these, {spared} did not start, after an earlier time-out." * bool(spared)
        )
        for line in table[table["log"].str.strip() != ""].itertuples():
            title = plain(f"{line.solver} on {line.problem}: {line.status}")
            section.logs.append((title, "\n".join(map(plain, str(line.log).splitlines()))))
        table = table.drop(columns="log").dropna(axis=1, how="all")
        section.tables.append(Table("failures", "Runs that failed", "", table, len(table) > 40))
    return section


def not_run(rows: list[Row]) -> Section:
    """List the solvers that are absent, and the problems that a solver does not take."""
    section = Section("Not run")
    if skipped := [row for row in rows if row["status"] in NOT_RUN]:
        groups = pd.DataFrame(skipped).groupby(["status", "solver"])
        table = groups.agg(problems=("problem", "nunique"), reason=("message", _reason))
        table = table.reset_index()
        for status, part in table[table["status"] != "unsupported"].groupby("status"):
            section.findings.append(f"Not run because {status}: {_names(part['solver'])}.")
        note = "These are neither ranked nor charged. The reason is the first one given."
        section.tables.append(Table("skipped", "Absent or unsupported", note, table))
    return section
