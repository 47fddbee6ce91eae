"""Training the 2D models."""
