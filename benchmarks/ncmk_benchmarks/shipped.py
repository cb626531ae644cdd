"""The suites and studies that come with the package. Listing them imports nothing heavy."""

from pathlib import Path

_HOME = Path(__file__).parent
SUITES = {path.stem: path for path in sorted(_HOME.glob("suites/*.toml"))}
STUDIES = {path.stem for path in _HOME.glob("studies/[!_]*.py")}
