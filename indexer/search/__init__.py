"""Matching, ranking and hits."""
