"""Measurements of speed and accuracy, beside the peers."""
