"""Data files as numbers: readers, and the encoding of a table's columns."""

from .dataset import Dataset, load_dataset, read_dataset
from .table import DataNote, Reading

__all__ = ["DataNote", "Dataset", "Reading", "load_dataset", "read_dataset"]
