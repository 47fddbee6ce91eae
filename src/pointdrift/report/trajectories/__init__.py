"""Figures of any model's trajectories."""
