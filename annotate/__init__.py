"""Who scored what."""
