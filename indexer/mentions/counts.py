"""The ways in which mentions are grouped for counting."""

GROUPINGS = ("day", "month", "programme")
