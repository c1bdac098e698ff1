"""Settings, the root URLs, and the entry points for servers and the command line."""
