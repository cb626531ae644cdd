"""Reports on rows whose statistics are worked out by hand."""

import csv
import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy.stats import gmean

from ncmk_benchmarks.report import contents, metrics, print_summary, write_report
from ncmk_benchmarks.report.document import Table
from ncmk_benchmarks.report.latex import latex
from ncmk_benchmarks.report.ranking import rank
from ncmk_benchmarks.report.trials import error_of, merge_repeats
from ncmk_solvers.errors import InvalidInput

MACHINE = {"id": "a", "cpu": "CPU", "cores": 2, "memory": 2**33, "system": "Linux"}
SCRIPT = "<script>document.title=1</script>"
ODD = [SCRIPT, "</svg><img src=x>", r"$\nope{$ 5% a&b", "_a|*b* [c](d)", "=1+1", "[/b]\x1b[2J../x"]


def row(solver, problem, seconds, status="optimal", **changes):
    return {
        "format": "ncmk-results", "version": 1, "key": f"{solver}{problem}{seconds}",
        "suite": "s", "title": "Title", "kind": "solve", "problem": problem,
        "fingerprint": problem, "data": "d", "variant": "l1", "kernels": "paper", "n": 10,
        "solver": solver, "tol": 1e-6, "time_limit": 99.0, "memory_limit": 2**30, "threads": 1,
        "status": status, "verified": status == "optimal", "claimed": status, "objective": 2.0,
        "gap": 1e-7, "T": 6, "reference": None,
        "dimacs": None, "peak_memory": None, "base_memory": None,
        "seconds": seconds and {"compile": 0.0, "solve": seconds, "total": seconds},
        "backend": solver, "form": None, "options": {}, "repeat": 0, "skipped": False,
        "iterations": None, "history": [],
        "message": "", "log": "", "measurements": {}, "arguments": {}, "summary": None,
        "versions": {"numpy": "2"}, "machine": MACHINE, "finished": "2025-01-01T00:00:00",
    } | changes  # fmt: skip


@pytest.fixture
def run(tmp_path, monkeypatch):
    runs = {}
    monkeypatch.setattr(contents, "read_rows", runs.get)

    def save(rows, name="run"):
        (tmp_path / name).mkdir(exist_ok=True)
        runs[tmp_path / name] = rows
        return tmp_path / name

    return save


def tables(report, name):
    return [t.frame for section in report.sections for t in section.tables if t.name == name]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append((self.tags[-1:], data))


def test_shifted_geometric_mean():
    assert metrics.shifted_geometric_mean([1, 7], 1) == pytest.approx(3)
    times = np.random.default_rng(0).lognormal(size=50)
    assert metrics.shifted_geometric_mean(times, 10) == pytest.approx(gmean(times + 10) - 10)
    assert [metrics.choose_shift([t]) for t in (1e-5, 0.05, 500)] == pytest.approx([1e-3, 0.01, 10])


def test_profile_counts_problems_that_nobody_solved():
    times = pd.DataFrame({"a": [1, 4, 1, np.nan], "b": [3, 2, np.nan, np.nan]})
    assert metrics.performance_profile(times).to_numpy().tolist() == [
        ["a", 1, 0.5], ["a", 2, 0.75], ["a", 6, 0.75], ["b", 1, 0.25], ["b", 3, 0.5], ["b", 6, 0.5]
    ]  # fmt: skip


def test_exponents_use_the_largest_sizes_and_the_added_memory(run):
    rows = [
        row("a", f"p{n}", max(n**3, 5), n=n, base_memory=1e8, peak_memory=1e8 + 1e6 * n**2)
        for n in (1, 2, 3, 4)
    ]
    assert tables(contents.assemble(run(rows)), "exponents")[0].iloc[0].tolist() == ["a", 4, 3, 2]
    assert np.isnan(metrics.growth_exponent(pd.Series({1: 1.0, 2: 4.0})))


def test_ranking_charges_failures_but_not_unsupported_problems():
    rows = [row("a", "p", t) for t in (0.5, 1, 50)] + [row("a", "q", 7)]
    rows += [row("b", "p", 3), row("b", "q", 0.1), row("b", "q", 0.1, "inaccurate")]
    rows += [row("c", "p", 2), row("c", "q", None, "unsupported"), row("d", "p", None, "missing")]
    table = rank(merge_repeats(rows), 1)
    assert table["solver"].tolist() == ["a", "b", "c"]
    assert table["verified"].tolist() == [2, 1, 1]
    assert table["mean (s)"].tolist() == pytest.approx([3, 19, 2])
    assert table["relative"].tolist() == pytest.approx([1, 19 / 3, 2])


def test_machines_tolerances_and_threads_are_kept_apart(run):
    rows = [row("a", "p", 1), row("a", "p", 2, tol=1e-3), row("a", "p", 3, threads=2)]
    report = contents.assemble(run([*rows, row("a", "p", 4, machine=MACHINE | {"id": "b"})]))
    means = sorted(table["mean (s)"].item() for table in tables(report, "ranking"))
    assert means == pytest.approx([1, 2, 3, 4])
    assert "2 unlike machines" in report.findings[-1]


def test_agreement_and_false_claims(run):
    rows = [row(s, "p", 1, objective=x, reference=8.0) for s, x in (("a", 9.0), ("b", 11.0))]
    rows.append(row("c", "p", 1, "inaccurate", claimed="optimal", objective=1e9))
    report = contents.assemble(run(rows))
    line = tables(report, "agreement")[0].iloc[0]
    assert (line["spread"], line["from published"]) == pytest.approx((0.2, 3 / 8))
    assert "1 of 3 claims of optimality failed our check, from c." in report.findings


def test_a_late_answer_is_no_false_claim_and_spared_jobs_are_counted(run):
    rows = [row("a", "p", 1), row("b", "p", 100, "time_limit", claimed="optimal")]
    findings = contents.assemble(
        run([*rows, row("b", "q", None, "time_limit", skipped=True)])
    ).findings
    assert "Every claim of optimality passed our check (1 made)." in findings
    assert "Of these, 1 did not start" in findings[-1]


def test_times_are_listed_by_size(run):
    [times] = tables(
        contents.assemble(run([row("a", f"N={n}", 1, n=n) for n in (120, 30)])), "times"
    )
    assert times["problem"].tolist() == ["N=30", "N=120"]


def test_an_incomplete_run_says_so_first(run):
    folder = run([row("a", "p", 1)])
    (folder / "current.json").write_text('["ap1", "b", "c"]')
    assert "incomplete: 1 of the suite's 3 jobs" in contents.assemble(folder).findings[0]


def test_a_row_that_lacks_a_field_is_named(run):
    damaged = row("a", "p", 1)
    del damaged["title"]
    with pytest.raises(InvalidInput, match=r"key ap1 .* lacks 'title'"):
        contents.assemble(run([damaged]))


@pytest.mark.parametrize(("unit", "quoted"), [(10, False), (50, True)])
def test_exponents_are_a_finding_only_at_some_size(run, unit, quoted):
    rows = [row(f"s{p}", f"p{n}", n**p, n=n * unit) for n in (1, 2, 3) for p in (1, 2)]
    findings = " ".join(contents.assemble(run(rows)).findings)
    assert ("from N^1.0 (s1) to N^2.0 (s2)" in findings) == quoted


def test_comparison_goes_by_fingerprint_and_names_another_machine(run):
    here = [row("a", "p", 1), row("a", "q", 1), row("a", "r", 1), row("a", "s", 1)]
    there = [row("a", "renamed", 2, fingerprint="p"), row("a", "q", 8)]
    there += [row("a", "r", None, "crashed"), row("a", "s", 50, fingerprint="changed")]
    there = run([r | {"machine": MACHINE | {"id": "b"}} for r in there], "old")
    report = contents.assemble(run(here), there)
    change = tables(report, "comparison")[0].iloc[0, 1:].tolist()
    assert change == pytest.approx([3, 2, 1, 0, 0.25, 0.125, 0.5])
    assert "differ in machine" in report.findings[1]


@pytest.mark.parametrize("status", ["crashed", "missing"])
def test_a_run_without_answers_gives_a_report(run, status):
    folder = run([row("a", "p", None, status, gap=None, objective=None, message="Why.")])
    (folder / "report-files").mkdir()
    for name in ("profile-1.png", "notes.txt"):
        (folder / "report-files" / name).touch()
    page = write_report(folder, compare=folder).read_text()
    assert "Why." in page and "<svg" not in page and "Agreement" not in page
    assert not (folder / "report-files/profile-1.png").exists()
    assert (folder / "report-files/notes.txt").exists()


def test_crowded_figures_name_every_solver_once(run):
    names = [f"solver {i}" for i in range(13)]
    folder = run([row(name, "p", 1 + i, gap=None) for i, name in enumerate(names)])
    texts = Page(write_report(folder).read_text()).texts
    assert [words for tag, words in texts if tag == ["text"] and words in names] == names


def test_no_rows_is_an_error(run):
    with pytest.raises(InvalidInput, match="no results"):
        write_report(run([]))


def test_tasks_import_only_shipped_studies(run):
    task = row("f", "x=1", 1, "done", kind="task", arguments={"x": 1}, measurements={"y": [2]})
    report = contents.assemble(run([task | {"summary": "..cli"}]))
    assert [t.cells for s in report.sections if s.main for t in s.tables] == [[["1", "[2]"]]]
    assert not tables(report, "failures")


def test_the_summary_needs_no_plotting_libraries():
    code = f"""
import json, sys
sys.modules.update(matplotlib=None, jinja2=None)
from ncmk_benchmarks.report import contents, print_summary
contents.read_rows = lambda _: json.loads({json.dumps([row("alone", "p", 1)])!r})
print_summary(".")"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert "alone" in done.stdout, done.stderr


@pytest.fixture
def odd_run(run):
    rows = [row(name, name, 1 + i, fingerprint="p", title=SCRIPT) for i, name in enumerate(ODD)]
    return run([*rows, row(SCRIPT, SCRIPT, None, "crashed", message=SCRIPT, log=SCRIPT)])


def test_names_stay_text_in_files_and_the_terminal(odd_run, capsys):
    write_report(odd_run)
    page = Page(
        MarkdownIt("js-default", {"html": True}).render((odd_run / "report.md").read_text())
    )
    assert not {"script", "a", "em"} & set(page.tags)
    assert all((["td"], name) in page.texts for name in ODD[:5])
    files = odd_run / "report-files"
    cells = [
        c for f in files.glob("*.csv") for r in csv.reader(f.read_text().splitlines()) for c in r
    ]
    assert "'=1+1" in cells and "=1+1" not in cells
    assert r"\$\textbackslash{}nope\{\$ 5\% a\&b & " in (files / "ranking-1.tex").read_text()
    assert (files / "profile-1.pdf").read_bytes().startswith(b"%PDF")
    assert (files / "profile-1.png").read_bytes().startswith(b"\x89PNG")
    print_summary(odd_run)
    shown = capsys.readouterr().out
    assert r"[/b]\x1b[2J" in shown and "\x1b[2J" not in shown


def test_latex_sets_numbers_and_symbols():
    frame = pd.DataFrame({"k": ["a∘σ", "--e\u0301"], "t": [5.8, -8.0123], "gap": [1e-7, None]})
    assert latex(Table("t", "", "", frame)).splitlines()[6:8] == [
        r"a$\circ$$\sigma$ & 5.80 & 1$\times10^{-7}$ \\",
        r"-{}-é & $-$8.01 & -- \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_latex_compiles_within_the_margins(tmp_path):
    names = [*ODD, "[a] *b", "a_b % & # ∘ é ß ~^", 'χ² ≤ 10⁻⁴ − "Δ" `x`', "a long reason " * 9]
    frame = pd.DataFrame({"name": names} | dict.fromkeys(names, -1.234e-9))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\noindent"
        f"\n{latex(Table('t', ODD[2], '^^M', frame))}\\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=90)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_browser_shows_figures_and_names_as_text(odd_run, tmp_path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", write_report(odd_run).as_uri()]
    page = Page(subprocess.run(command, capture_output=True, text=True, timeout=90).stdout)
    assert page.tags.count("svg") == 2
    assert not {"script", "img", "link"} & set(page.tags)
    for name in ODD[:5]:
        assert (["td"], name) in page.texts and (["text"], name) in page.texts
    assert (["title"], SCRIPT) in page.texts and (["pre"], SCRIPT) in page.texts


def test_an_sdp_is_judged_by_its_worst_dimacs_error():
    row = {"gap": 1e-9, "dimacs": [0.1, 0, 0, 0, 1e-9, 0]}
    assert error_of({**row, "T": None}) == 0.1
    assert error_of({**row, "T": 6}) == 1e-9
