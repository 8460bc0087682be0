"""N-gram language models, their lexicons, and syllable fragments."""
