"""The kernels that the commands offer."""

from ..kernels import Gaussian, Linear, Polynomial

PAPER = (Polynomial(), Gaussian(), Linear())
"""The three base kernels of the NCMK paper."""
