"""The writes. Pages, commands and the API all change data through these functions."""
