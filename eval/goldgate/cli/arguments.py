"""Reads a command line into a layer of settings. It never raises, so that a wrong call still gets its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..core.errors import nearest_name
from ..core.options import Layer, configure, field_name, options_of
from ..runner.settings import gather

T = TypeVar("T")


@dataclass(frozen=True)
class Arguments:
    """`words` are the arguments that belong to no flag."""

    words: Sequence[str]
    flags: Layer
    config: str | None = None
    json: bool = False
    help: bool = False

    def settings(self, command: str, settings: type[T], borrows: Sequence[str] = ()) -> T:
        """The settings of a command that is not a benchmark, with those pinned in the configuration file."""
        return configure(settings, gather(command, settings, self.flags, self.config, borrows))


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_arguments(argv: Sequence[str], settings: type, max_words: int = 0) -> Arguments:
    """Messages never repeat a stray value, which could be the unquoted end of a header with a token in it."""
    options = {name: declared for name, declared in options_of(settings).items() if declared.flag}
    switches = {name for name, declared in options.items() if declared.metavar is None} | {"json", "help"}
    values: dict[str, object] = {}
    repeats: dict[str, list[str]] = {}
    words: list[str] = []
    problems: list[str] = []
    rest = ["--help" if word == "-h" else word for word in reversed(argv)]
    while rest:
        flag, equals, value = (word := rest.pop()).partition("=")
        name = field_name(flag[2:])
        if not word.startswith("--"):
            words.append(word)
            if len(words) > max_words:
                problems.append(
                    f"Argument {len(argv) - len(rest)} belongs to no flag. "
                    "Put its flag before it, or quote a value that has spaces."
                )
        elif name in switches:
            values[name] = value if equals else True
        elif name.startswith("no_") and name[3:] in switches and not equals:
            values[name[3:]] = False
        elif name not in options and name != "config":
            problems.append(_unknown(flag, settings, [*options, "config", "json", "help"]))
        elif not equals and (not rest or rest[-1].startswith("--")):
            problems.append(f"{flag} needs a value: {flag} {options[name].metavar if name in options else 'FILE'}.")
        elif name in options and options[name].repeated:
            repeats.setdefault(name, []).append(value if equals else rest.pop())
            values[name] = repeats[name] if all(map(str.strip, repeats[name])) else ""
        else:
            values[name] = value if equals else rest.pop()
    if "gates" in repeats and values["gates"]:
        # As one text, in which two limits on one figure are refused.
        values["gates"] = [",".join(repeats["gates"])]
    config, json, wants_help = (values.pop(name, None) for name in ("config", "json", "help"))
    layer = Layer(values, flag_name, problem=problems[0] if problems else "")
    return Arguments(
        words, layer, config=None if config is None else str(config), json=bool(json), help=bool(wants_help)
    )


def _unknown(flag: str, settings: type, known: Sequence[str]) -> str:
    if field_name(flag[2:]) in options_of(settings):
        return f'{flag} is not a flag. Set "{field_name(flag[2:])}" in goldgate.yaml.'
    nearest = nearest_name(flag, map(flag_name, known))
    advice = f'Did you mean "{nearest}"?' if nearest else "See --help."
    return f"{flag[:40]} is not a flag of this command. {advice}"
