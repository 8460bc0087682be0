"""Mandarin's syllables, and how characters and pinyin are read as them."""
