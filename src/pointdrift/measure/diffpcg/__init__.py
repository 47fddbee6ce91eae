"""Diff-PCG's experiments."""
