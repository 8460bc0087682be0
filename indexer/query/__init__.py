"""What the user typed, as a graph of readings."""
