"""Benchmarks of the NCMK solvers and their peers."""
