"""Starts the command line, or says that this installation has none."""

import sys

from onrecord.errors import SettingsError


def main() -> None:
    try:
        from onrecord import cli
    except ModuleNotFoundError:
        from onrecord import extras

        try:
            extras.require("cli")
        except SettingsError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
        raise
    cli.main()


if __name__ == "__main__":
    main()
