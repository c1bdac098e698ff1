"""A backup is a ZIP of a manifest and an SQLite file, whichever database it came from."""
