"""InJecteD's figures and tables."""
