"""The HTTP API. Nothing imports it until the first request for it: see `project/api_urls.py`."""
