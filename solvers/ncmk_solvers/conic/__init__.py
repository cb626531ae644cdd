"""Conic problems: the abstract model, its compilation through PICOS, and its checks."""
