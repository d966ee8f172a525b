"""Zips the package and its demo into one zipapp. The same source always gives the same bytes."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path

NAME = "goldgate.pyz"

_PACKAGE = Path(__file__).resolve().parents[1]
_MAIN = b"import sys\n\nfrom goldgate.cli.main import main\n\nsys.exit(main())\n"


def single_file(demo: Path) -> bytes:
    """`demo` is the folder of the demo's data, which a vendored copy may lack."""
    if _PACKAGE.parent.is_file():
        return _PACKAGE.parent.read_bytes()
    files = {
        "__main__.py": _MAIN,
        "LICENSE": _read(_PACKAGE / "LICENSE"),
        **{f"goldgate/{name}": source for name, source in _files(_PACKAGE, "*.py").items()},
        **{f"goldgate/demo/data/{name}": content for name, content in _files(demo, "[!.]*").items()},
    }
    zipapp = io.BytesIO()
    zipapp.write(b"#!/usr/bin/env python3\n")
    # The `zipapp` module would store each file's time and mode, which differ between checkouts.
    with zipfile.ZipFile(zipapp, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 9)
    return zipapp.getvalue()


def _files(folder: Path, pattern: str) -> dict[str, bytes]:
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob(pattern) if path.is_file()}
    return {name: _read(found[name]) for name in sorted(found)}


def _read(path: Path) -> bytes:
    """A checkout on Windows may have other line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n")
