"""Benchmarks, run from the repository root. All their traffic stays on loopback."""
