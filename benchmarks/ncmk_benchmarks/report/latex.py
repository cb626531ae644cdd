"""Tables for a paper. They compile with pdfLaTeX, given booktabs and graphicx."""

import re
import unicodedata

from ncmk_models.cli.output import plain

from .document import Table

_MATH = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda "
    "μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma "
    "Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ∘ circ ± pm × times ≤ leq "
    "≥ geq ≠ neq ≈ approx ∝ propto ∞ infty ‖ Vert √ surd ℓ ell"
)
_ESCAPES = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # After \\ these would be read as its options.
    | {c: f"$\\{name}$" for c, name in re.findall(r"(\S) (\w+)", _MATH)}
    | {c: f"$^{digit}$" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {c: f"$_{digit}$" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "⁻": "$^-$",
        "−": "$-$",
        "–": "--",
    }
)
_NUMBER = re.compile(r"(-?[\d.,]+)(?:e([-+]\d+))?|–")
_LONG = 40
"""Characters beyond which a cell is wrapped."""
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def _words(cell: str) -> str:
    # Two hyphens, as in an option's name, must not join into a dash.
    parts = re.split(r"(?<=-)(?=-)", unicodedata.normalize("NFC", cell))
    words = "{}".join(part.translate(_ESCAPES) for part in parts)
    if len(cell) <= _LONG:
        return words
    return rf"\parbox[t]{{18em}}{{\raggedright {words}\strut}}"


def _number(cell: str) -> str:
    digits, _, exponent = cell.partition("e")
    power = rf"$\times10^{{{int(exponent)}}}$" if exponent else ""
    return digits.replace("-", "$-$").replace("–", "--") + power


def latex(table: Table) -> str:
    """Return a tabular that shrinks to the line's width, with the title and note as a comment."""
    rows = table.cells
    numbers = [all(map(_NUMBER.fullmatch, column)) for column in zip(*rows, strict=True)]
    setters = [_number if number else _words for number in numbers]
    body = [[put(cell) for put, cell in zip(setters, row, strict=True)] for row in rows]
    head, *lines = (" & ".join(row) + r" \\" for row in (map(_words, table.header), *body))
    columns = "".join(
        "r" if any(kinds) else "l" for kinds in zip(numbers, table.numeric, strict=True)
    )
    comment = plain(f"% {table.title}. {table.note}").replace("^", " ")
    start = [comment, _FIT, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*start, *lines, r"\bottomrule", r"\end{tabular}}", ""])
