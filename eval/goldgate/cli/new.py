"""`goldgate new NAME`: writes a benchmark that works as it is."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import Layer, configure, field_name, option
from ..core.wording import clip
from ..report.text import write
from ..runner.benchmark_file import read_name
from ..runner.catalogue import Catalogue, PluginsConfig, Suite
from .arguments import parse_arguments
from .help import show_help
from .output import stdout_kept_clear
from .starters import class_text, variant_text

_ABOUT = """Write NAME.yaml, a variant of a benchmark, or with --python NAME.py, a benchmark of your own.

Both run as they are, on the demo until you name your system. NAME may have a folder in front."""
_EXAMPLES = ("new nightly", "new benchmarks/long-prompts --base throughput", "new brevity --python")


@dataclass(frozen=True)
class NewConfig(PluginsConfig):
    base: str = option("sweep", values.text, "the benchmark to vary (default sweep)", "NAME", excludes="python")
    python: bool = option(False, values.yes_no, "write a class, with figures of its own")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, NewConfig, max_words=1)
    if arguments.help:
        return show_help("new NAME [flags]", _ABOUT, NewConfig, _EXAMPLES)
    config = configure(NewConfig, [arguments.flags])
    if not arguments.words:
        raise InputError("Name the benchmark, as in `goldgate new my-check`.")
    suffix = ".py" if config.python else ".yaml"
    stem = Path(arguments.words[0].removesuffix(suffix))
    try:
        name = read_name(stem.name)
    except ValueError as error:
        raise InputError(f'"{clip(stem.name, 80)}" cannot be a benchmark\'s name. {error}') from None
    with stdout_kept_clear():
        catalogue = Catalogue(Layer({"plugins": config.plugins}), arguments.config)
    if field_name(name) in catalogue.names():
        raise InputError(f'There is already a benchmark or suite "{name}". Choose another name.')
    if isinstance(base := catalogue.find(config.base), Suite):
        raise InputError(f"--base {config.base} is a suite. Name a benchmark; `goldgate list` shows them.")
    path = stem.with_name(name + suffix)
    _create(path, class_text(name) if config.python else variant_text(name, base, config.base, path.parent))
    plugins = "".join(f" --plugins {one}" for one in config.plugins)
    write(sys.stdout, f"Wrote {path}. Edit it, or run it as it is:\n  goldgate run {path}{plugins}\n")
    return 0


def _create(path: Path, text: str) -> None:
    if path.exists():
        raise InputError(f"{path} is there already, and is left as it is. Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another folder.") from None
