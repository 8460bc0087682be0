"""Lists of terms, and how often and where each was said."""
