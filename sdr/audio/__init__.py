"""Media files as tracks of samples, and the speech in them."""
