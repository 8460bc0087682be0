"""Data into models: reading corpora, augmentation, training and the demo corpus."""
