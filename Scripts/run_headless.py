#!/usr/bin/env python3
"""`radseg run` inside desktop Slicer, without its window.

    Slicer --no-main-window --python-script Scripts/run_headless.py -- EXAM INPUT... --out DIR

Keep this file ASCII: Slicer reads it in the system's encoding.
"""

import sys
import traceback
from pathlib import Path


def run() -> int:
    parent = Path(__file__).resolve().parents[1]
    checkout = parent / "RadSegModules"
    sys.path.insert(0, str(checkout if checkout.is_dir() else parent))
    arguments = sys.argv[2:] if sys.argv[1:2] == ["--"] else sys.argv[1:]
    try:
        from radseg.cli.main import main

        return main(["run", *arguments])
    except Exception:  # Slicer would stay open for ever.
        traceback.print_exc()
        return 1


if __name__ == "__main__":
    sys.exit(run())
