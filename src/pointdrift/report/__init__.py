"""Figures, tables and the page, drawn from stored tables and arrays."""
