"""Tables as Markdown and CSV. Each escapes what its readers would otherwise act on."""

import re
from typing import Any

from ncmk_models.cli.output import plain

from .document import Report, Table


def _markdown(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", words)


def _markdown_item(words: str) -> str:
    """Return a list item whose first characters cannot open another list."""
    return "- " + re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", _markdown(words.strip()))


def markdown_table(table: Table) -> str:
    """Return a pipe table."""
    lines = [[_markdown(cell) for cell in line] for line in (table.header, *table.cells)]
    lines.insert(1, ["---:" if numeric else "---" for numeric in table.numeric])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def markdown(report: Report, folder: str) -> str:
    """Return the whole report but its logs, with the figures linked from `folder`."""
    blocks = [f"# {_markdown(report.title)}", _markdown(report.subtitle), "## Findings"]
    blocks.append("\n".join(map(_markdown_item, report.findings)))
    for section in report.sections:
        if section.tables or section.charts:
            blocks.append(f"## {_markdown(section.title)}")
        for table in section.tables:
            blocks += [
                f"### {_markdown(table.title)}",
                markdown_table(table),
                _markdown(table.note),
            ]
        for chart in section.charts:
            image = f"![{chart.name}]({folder}/{chart.name}.png)"
            blocks += [f"### {_markdown(chart.title)}", image, _markdown(chart.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _inert(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    formula = re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", value)
    return "'" + plain(value) if formula else plain(value)


def csv(table: Table) -> str:
    """Return the table with its numbers in full."""
    header = [_inert(name) for name in table.header]
    return table.frame.map(_inert).to_csv(index=False, header=header, lineterminator="\n")
