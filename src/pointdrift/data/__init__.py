"""Readers, sources, built-in shapes and normalisation."""
