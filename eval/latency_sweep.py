#!/usr/bin/env python3
"""Runs `goldgate sweep` with nothing installed."""

import os
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    # A copy that is vendored into another repository leaves no bytecode there.
    if not os.path.exists(os.path.join(sys.path[0], "..", "ProblemMap", "reference", "formats.md")):
        sys.dont_write_bytecode, os.environ["PYTHONDONTWRITEBYTECODE"] = True, "1"
    from goldgate.cli.main import main

    sys.exit(main(["sweep", *sys.argv[1:]]))
