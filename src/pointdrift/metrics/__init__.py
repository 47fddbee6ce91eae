"""Distances between clouds, and scores of sets of clouds."""
