"""Whisper's networks and our head: samples in, emission probabilities out."""
