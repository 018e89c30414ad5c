"""Benchmarks: each entry times several contenders doing the same work, in one run."""
