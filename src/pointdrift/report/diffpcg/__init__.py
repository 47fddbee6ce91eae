"""Diff-PCG's figures and tables."""
