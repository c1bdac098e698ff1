"""The `colleague` command. Help is printed without loading Django, so that it is instant."""

import ast
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path

from annotate import __version__
from rubrics.errors import Refusal

SETTINGS = "annotate.project.settings"
COMMANDS = Path(__file__).resolve().parent.parent / "management" / "commands"


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is redirected to a file must be read back. A file's name need not be text at all.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(usage())
        return
    if sys.argv[1:] == ["--version"]:
        print(__version__)
        return
    # At the default, a sixth of the start, and more of an import, goes on collecting nothing.
    gc.set_threshold(50_000)
    # The matrices here are small: a thread per core in each process only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    from django.core.management import BaseCommand, ManagementUtility

    try:
        import_module(SETTINGS)
    except (Refusal, OSError) as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None

    class Utility(ManagementUtility):
        def fetch_command(self, subcommand: str) -> BaseCommand:
            try:
                return super().fetch_command(subcommand)
            except SystemExit:
                raise SystemExit(2) from None  # Django's 1 would read as a gate that failed.

    Utility(["colleague", *sys.argv[1:]]).execute()


def usage() -> str:
    """Each command is described by the first line of its module's docstring."""
    lines = ["usage: colleague COMMAND [options]", ""]
    for module in sorted(COMMANDS.glob("[!_]*.py")):
        summary = ast.get_docstring(ast.parse(module.read_bytes())) or ""
        lines.append(f"  {module.stem:<12}{summary.splitlines()[0]}")
    return "\n".join([*lines, "", "Run `colleague COMMAND --help` for a command's options."])
