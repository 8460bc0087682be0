"""Finds new and changed files, and has them recognised and stored."""
