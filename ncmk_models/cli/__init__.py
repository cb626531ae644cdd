"""The `ncmk` command. Heavy libraries are imported inside the commands, to keep help quick."""

from .commands import main

__all__ = ["main"]
