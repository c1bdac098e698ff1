"""Pages: each view parses, calls a workflow or a report, and shows the result."""
