"""The automatic choice of a method."""

from dataclasses import replace

from . import interior_point

BACKEND = replace(interior_point.BACKEND, name="auto", summary="Picks one of our own methods")
