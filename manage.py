#!/usr/bin/env python
"""The same commands as `colleague`."""

from annotate.project.cli import main

if __name__ == "__main__":
    main()
