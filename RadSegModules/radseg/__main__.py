"""`python -m radseg`, for a checkout that is not installed. The panel runs this as a file."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if not __package__:
        sys.path[0] = str(Path(__file__).resolve().parents[1])

    from radseg.cli.main import program

    sys.exit(program())
