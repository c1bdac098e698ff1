"""The LLM judge: its prompt, its reply and its client. No Django."""
