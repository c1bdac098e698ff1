"""JSON layouts. Each module has `matches(first entry)` and `table(entries)`."""
