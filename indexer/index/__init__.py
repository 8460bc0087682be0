"""The inverted index: passages as arrays, their postings, and merging."""
