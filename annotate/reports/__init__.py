"""Figures about stored data, built once for page, command and API."""
