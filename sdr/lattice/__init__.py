"""Lattices, and the confusion networks that they collapse into."""
