"""Who scored what."""

__version__ = "1.0.0"
