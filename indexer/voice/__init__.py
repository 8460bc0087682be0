"""Spoken queries, search by example, and spoken forms."""
