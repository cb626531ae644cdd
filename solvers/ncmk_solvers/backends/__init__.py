"""Conic back ends, one module each."""
