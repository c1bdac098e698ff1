"""The score set as a file: what it holds, and how it is made and checked."""
