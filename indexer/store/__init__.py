"""The archive's SQLite file. All SQL is here."""
