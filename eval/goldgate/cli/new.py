"""`goldgate new NAME`: writes a check or a benchmark that works as it is."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..benchmarks.questions.qa import Qa
from ..benchmarks.sweeps.capacity import Capacity
from ..checks.registry import known_checks
from ..core import values
from ..core.errors import InputError
from ..core.options import Layer, configure, field_name, option
from ..core.wording import clip
from ..report.text import write
from ..runner.benchmark_file import read_name
from ..runner.catalogue import Catalogue, Suite
from ..runner.checks import RESERVED
from ..runner.config import PluginsConfig
from .arguments import parse_arguments
from .help import show_help
from .output import stdout_kept_clear
from .starters import check_text, class_text, variant_text

_ABOUT = """Write NAME.yaml, a variant of a benchmark. With --check, write NAME.py, a check of each reply; with \
--python, a benchmark of your own.

Each runs as it is, on the demo until you name your system. NAME may have a folder in front."""
_EXAMPLES = (
    "new polite --check",
    "new nightly",
    "new benchmarks/long-prompts --base throughput",
    "new brevity --python",
)


@dataclass(frozen=True)
class NewConfig(PluginsConfig):
    base: str = option("sweep", values.text, "the benchmark to vary (default sweep)", "NAME", excludes="python")
    python: bool = option(False, values.yes_no, "write a class, with figures of its own")
    check: bool = option(False, values.yes_no, "write a function that grades one reply", excludes=("base", "python"))


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, NewConfig, max_words=1)
    if arguments.help:
        return show_help("new NAME [flags]", _ABOUT, NewConfig, _EXAMPLES)
    config = configure(NewConfig, [arguments.flags])
    if not arguments.words:
        raise InputError("Give it a name, as in `goldgate new nightly` or `goldgate new polite --check`.")
    suffix = ".py" if config.python or config.check else ".yaml"
    stem = Path(arguments.words[0].removesuffix(suffix))
    try:
        name = read_name(stem.name)
    except ValueError as error:
        raise InputError(f'"{clip(stem.name, 80)}" cannot be its name. {error}') from None
    with stdout_kept_clear():
        catalogue = Catalogue(Layer({"plugins": config.plugins}), arguments.config)
    path = stem.with_name(name + suffix)
    call = _write_check(path, field_name(name)) if config.check else _write_benchmark(path, name, config, catalogue)
    write(sys.stdout, f"Wrote {path}. Edit it, or run it as it is:\n  goldgate {shlex.join(call)}\n")
    return 0


def _write_check(path: Path, name: str) -> list[str]:
    """Its name has _ for -, so that jq can read its figure as .NAME."""
    if name in {*known_checks(), *RESERVED, *(figure.name for figure in (*Capacity.figures, *Qa.figures))}:
        raise InputError(f'There is already a check or a key of the result named "{name}". Choose another name.')
    if not name[0].isalpha():
        raise InputError(f'"{name}" cannot be the name of a check. Start it with a letter.')
    _create(path, check_text(name))
    return ["sweep", "--plugins", str(path), "--checks", name]


def _write_benchmark(path: Path, name: str, config: NewConfig, catalogue: Catalogue) -> list[str]:
    if field_name(name) in catalogue.names():
        raise InputError(f'There is already a benchmark or suite "{name}". Choose another name.')
    if isinstance(base := catalogue.find(config.base), Suite):
        raise InputError(f"--base {config.base} is a suite. Name a benchmark; `goldgate list` shows them.")
    _create(path, class_text(name) if config.python else variant_text(name, base, config.base, path.parent))
    return ["run", str(path), *(word for plugin in config.plugins for word in ("--plugins", str(plugin)))]


def _create(path: Path, text: str) -> None:
    if path.exists():
        raise InputError(f"{path} is there already, and is left as it is. Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another folder.") from None
