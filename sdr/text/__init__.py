"""Transcripts: aligned to networks, and written in the usual formats."""
