"""Retrieval and recognition, measured against judgements and true texts."""
