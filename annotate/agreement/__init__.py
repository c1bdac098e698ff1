"""Statistics and escalation rules: arrays in, figures out. No Django."""
