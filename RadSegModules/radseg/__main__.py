"""`python -m radseg`, for a checkout that is not installed."""

import sys

from radseg.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
