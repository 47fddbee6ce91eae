"""InJecteD's experiments."""
