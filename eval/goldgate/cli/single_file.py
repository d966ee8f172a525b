"""Packs the package and its demo into one runnable archive. The same source always gives the same bytes."""

from __future__ import annotations

import ast
import io
import zipfile
from pathlib import Path

NAME = "goldgate.pyz"

_PACKAGE = Path(__file__).resolve().parents[1]
_MAIN = b"import sys\n\nfrom goldgate.cli.main import main\n\nsys.exit(main())\n"
_INIT = b"""\
import goldgate_packed

exec(goldgate_packed.install(__file__, __loader__.get_data(__file__.replace("__init__.py", "modules.txt"))))
"""


def single_file(demo: Path) -> bytes:
    """`demo` is the folder of the demo's data, which a vendored copy may lack."""
    if _PACKAGE.parent.is_file():
        return _PACKAGE.parent.read_bytes()
    modules = _files(_PACKAGE, "*.py")
    files = {
        "__main__.py": _MAIN,
        "LICENSE": _read(_PACKAGE / "LICENSE"),
        "goldgate_packed.py": modules.pop("cli/packed_modules.py"),
        "goldgate/__init__.py": _INIT,
        "goldgate/modules.txt": b"".join(_packed(name, source) for name, source in modules.items()),
        **{f"goldgate/demo/data/{name}": content for name, content in _files(demo, "[!.]*").items()},
    }
    packed = io.BytesIO()
    packed.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 9)
    return packed.getvalue()


def _packed(name: str, source: bytes) -> bytes:
    if b"\t" in source or b"\f" in source:
        raise ValueError(f"{name} holds a tab or a form feed, which the archive uses as marks")
    return f"\f{name}\n".encode() + _without_docstrings(source).replace(b"    ", b"\t")


def _without_docstrings(source: bytes) -> bytes:
    """Those of classes stay, since they are help text. Lines keep their numbers, so errors point into the source."""
    lines = source.split(b"\n")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.Module, ast.FunctionDef)) and ast.get_docstring(node):
            text = node.body[0]
            length = (text.end_lineno or text.lineno) - text.lineno + 1
            stand_in = b" " * text.col_offset + b"..." if len(node.body) == 1 else b""
            lines[text.lineno - 1 : text.lineno - 1 + length] = [stand_in, *[b""] * (length - 1)]
    return b"\n".join(lines)


def _files(folder: Path, pattern: str) -> dict[str, bytes]:
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob(pattern) if path.is_file()}
    return {name: _read(found[name]) for name in sorted(found)}


def _read(path: Path) -> bytes:
    """A checkout on Windows may have other line ends."""
    return path.read_bytes().replace(b"\r\n", b"\n")
