"""A rubric as one web form, for someone who will never write TOML."""
