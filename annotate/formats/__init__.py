"""Files to records and back. No Django."""
