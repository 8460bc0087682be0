"""The searches that turn emission probabilities into lattices and text."""
