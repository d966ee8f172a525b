"""A run as one zip file: its result, records and scores, the data that graded it, and a hash of each."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from ..core.errors import InputError
from ..core.jsontext import parse_json
from ..core.version import check_format
from ..formats.files import MB
from .run_folder import RunFolder
from .scores import SCORES

SCHEMA = 1
MANIFEST = "manifest.json"
MAX_MB = 8192
MAX_FILES = 10_000

_MAX_MANIFEST_MB = 8
# No part may be hidden, lead upwards, or name a drive.
_SAFE_NAME = re.compile(r"[^./\\:\0][^/\\:\0]*(/[^./\\:\0][^/\\:\0]*)*")


def write_archive(path: Path, folder: RunFolder, data: Mapping[str, Path]) -> list[str]:
    """`data` is the file or folder of each setting that names one. Returns the names in the archive."""
    own = (folder.result_path, folder.records_path, folder.path / SCORES)
    files = {file.name: file for file in own if file.exists()}
    places = {
        key: f"data/{key}/{Path(os.path.abspath(source)).name.lstrip('.') or key}" for key, source in data.items()
    }
    for key, source in data.items():
        files.update(_files(source, places[key]))
    if len(files) > MAX_FILES or sum(file.stat().st_size for file in files.values()) > MAX_MB * MB:
        raise InputError(f"The run and its data pass the limit of {MAX_MB:,} MB or {MAX_FILES:,} files for an archive.")
    if odd := [file for name, file in files.items() if not _SAFE_NAME.fullmatch(name)]:
        raise InputError(f"{odd[0]} has a name that not every system can hold. Rename it, and run again.")
    packing = zipfile.ZIP_DEFLATED if importlib.util.find_spec("zlib") else zipfile.ZIP_STORED
    with zipfile.ZipFile(path, "w", packing) as archive:

        def entry(name: str) -> zipfile.ZipInfo:
            """With a fixed date, so that one run always gives the same archive."""
            info = zipfile.ZipInfo(name)
            info.compress_type, info.external_attr = packing, 0o644 << 16
            return info

        hashes = {}
        for name, file in files.items():
            with open(file, "rb") as source_file, archive.open(entry(name), "w", force_zip64=True) as packed:
                hashes[name] = _copy(source_file, packed)
        archive.writestr(entry(MANIFEST), json.dumps({"schema": SCHEMA, "data": places, "sha256": hashes}, indent=2))
    return list(files)


def unpack(path: Path, into: Path) -> tuple[RunFolder, dict[str, Path]]:
    """The run, in a folder under `into` that is named for its content, and where each setting's data lies."""
    try:
        with zipfile.ZipFile(path) as archive:
            text = _manifest_text(archive)
            places, hashes = _validated(parse_json(text), archive, path)
            home = into / hashlib.sha256(text.encode()).hexdigest()[:16]
            for name, expected in hashes.items():
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as packed, open(home / name, "wb") as file:
                    if _copy(packed, file) != expected:
                        raise InputError(f"{path}: {name} was changed after the export. Ask for the archive again.")
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be unpacked in {into}: {error.strerror}. Name another --runs-dir.") from None
    except Exception:  # zipfile raises errors of every codec's own, and a wrong manifest those of a wrong type.
        raise InputError(f"{path} is damaged, or is not from `goldgate export`. Ask for the archive again.") from None
    return RunFolder(home), {key: home / place for key, place in places.items()}


def _manifest_text(archive: zipfile.ZipFile) -> str:
    with archive.open(MANIFEST) as file:
        return file.read(_MAX_MANIFEST_MB * MB).decode()


def _validated(manifest: Any, archive: zipfile.ZipFile, path: Path) -> tuple[dict[str, str], dict[str, str]]:
    check_format(manifest["schema"], SCHEMA, path)
    places, hashes = manifest["data"], manifest["sha256"]
    if not all(map(_SAFE_NAME.fullmatch, [*hashes, *places.values()])) or "result.json" not in hashes:
        raise ValueError("a name leads out of the archive")
    # zipfile reads no more of a member than its stated size.
    if len(hashes) > MAX_FILES or sum(archive.getinfo(name).file_size for name in hashes) > MAX_MB * MB:
        raise InputError(f"{path} passes the limit of {MAX_MB:,} MB or {MAX_FILES:,} files. Check that it is a run.")
    return places, hashes


def _files(source: Path, place: str) -> Iterator[tuple[str, Path]]:
    """A folder's hidden files are no data, and may hold secrets."""
    if source.is_file():
        yield place, source
    elif source.is_dir():
        for file in sorted(source.rglob("*")):
            inside = file.relative_to(source)
            if file.is_file() and not any(part.startswith(".") for part in inside.parts):
                yield f"{place}/{inside.as_posix()}", file


def _copy(source: IO[bytes], sink: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(MB):
        digest.update(chunk)
        sink.write(chunk)
    return digest.hexdigest()
