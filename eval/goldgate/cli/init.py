"""`goldgate init`: sets a repository up with a configuration, a gold sheet and a CI job."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import parse_json
from ..core.options import configure, option
from ..core.requests import remedy_for
from ..core.wording import clip
from ..demo.files import demo_folder
from ..formats.files import read_text
from ..gold.frozen import open_gold
from ..gold.further import KNOWN
from ..load.conversation import openers
from ..report.text import wrap, write
from ..runner.config_file import NAMES
from ..targets.config import TargetConfig, named_target
from ..targets.secrets import names_credential, written_credentials
from . import init_files, single_file
from .arguments import parse_arguments
from .discovery import Discovery, discover
from .guess_conversation import with_conversations
from .guess_mapping import mapping_yaml, protocol_of
from .help import show_help
from .init_gates import plan_gates

_ABOUT = """Write a commented goldgate.yaml, a starter gold sheet and a CI job into the working folder. Nothing is \
overwritten. Given a target, ask it a few questions to work out its request and reply. Unless goldgate lies in the \
repository already, a copy is added as goldgate.pyz, so that the job installs nothing."""
_EXAMPLES = (
    "init",
    "init --gold qa.xlsx --http URL --header 'Authorization: Bearer ${TOKEN}'",
    "init --gold qa.xlsx --http http://localhost:11434/api/chat --model llama3.2",
    "init --gold qa.xlsx --command 'python3 rag.py'",
)
_CONFIG = "the settings file to write, or to keep and use if it is there (default goldgate.yaml)"
_STARTER = Path("gold/questions.csv")
_SAMPLE = Case("1", "What topics can you answer questions about?")
_NONSENSE = Case("2", "What did the Qzarvexian moon council decree about flibbering?", answerable=False)
_BY_HAND = """Give the request with --request, or put {{question}} in the URL. Or run init with no target, and fill \
goldgate.yaml in as ProblemMap/connect.md describes."""
_SECRET_LENGTH = 12
# How servers turn down a POST to a route that takes only GET.
_NO_POST = ("http 404", "http 405", "http 501")
_NAME_THE_MODEL = "Name a model that it serves with --model NAME."
_PINNED = (
    *("pipeline", "command", "token_command", "method", "ca_file", "client_cert", "client_key"),
    *("max_reply_mb", "transport", "max_in_flight", "timeout"),
)


def _request(raw: object) -> object:
    if not isinstance(raw, str) or "{{" not in raw or raw.lstrip()[0] not in "{[":
        raise ValueError("""Write JSON with a placeholder, such as '{"input": {"text": "{{question}}"}}'.""")
    return parse_json(raw)


@dataclasses.dataclass(frozen=True)
class InitConfig(TargetConfig):
    gold: Path | None = option(None, values.path, "your gold set, in place of a starter sheet", "FILE")
    model: str | None = option(None, values.text, "the model to name in each request to --http", "NAME")
    ci: str = option(
        "github", values.one_of("github", "gitlab", "shell"), "the job (default github)", "github|gitlab|shell"
    )
    request: object = option(None, _request, "the request, if it cannot be guessed", "JSON", secret=True)


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, InitConfig)
    if arguments.help:
        return show_help("init [flags]", _ABOUT, InitConfig, _EXAMPLES, own_config=_CONFIG)
    config = configure(InitConfig, [arguments.flags])
    if config.model and not config.http:
        raise InputError("--model goes into the requests to --http. Add --http URL, or leave it out.")
    gold = open_gold(config.gold) if config.gold else None
    cases = gold.cases if gold else ()
    _require_no_secret(config)
    settings = _settings_file(arguments.config)
    found, on_conversations = None, ""
    if named_target(config):
        config, found = _discover(config, cases)
        if failure := found.last.record.failure:
            _say(
                f"The target gave no answer ({clip(str(failure), 300)}). Nothing was written. {_remedy(found)}",
                sys.stderr,
            )
            return 3
        found, on_conversations = with_conversations(config, found, _questions(cases)[0][0], cases)
        config = dataclasses.replace(config, header=(*found.form.headers, *config.header))
    target, headers, moved = _without_secrets(config)
    request, reply = (found.form.request, found.reply) if found else (config.request, {})
    plan = plan_gates(cases, found)
    text = init_files.configuration(target, headers, request, reply, (config.gold or _STARTER).as_posix(), plan)
    program = _program()
    existing = settings if settings.is_file() else None
    _create(settings, text.encode())
    text = read_text(existing, 1) if existing else text
    secrets = sorted(set(re.findall(r"\$\{(\w+)\}", re.sub(r"(?m)^ *#.*", "", text))))
    if starter := not config.gold and _STARTER.as_posix() in text:
        _create(_STARTER, init_files.STARTER_SHEET.encode())
    if program == single_file.NAME and not Path(program).exists():
        _create(Path(program), single_file.single_file(demo_folder()))
    _create(Path("runs/.gitignore"), b"*\n!.gitignore\n")
    steps = []
    if not found and not existing:
        steps.append(f"Name your system in {settings.as_posix()}, under http, pipeline or command.")
    if starter:
        steps.append(f"Put your own questions in {_STARTER.as_posix()}, in place of the examples.")
    steps += [f"A secret was kept out of the file. Export it as {name}." for name in moved]
    if on_conversations and not existing:
        steps.append(on_conversations)
    named = shlex.quote(settings.as_posix())
    flag = "" if named in NAMES else f" --config {named}"
    if later := next((case for case in cases if case.turn > 1), None):
        steps.append(f"See that it remembers: python3 {program} probe{flag} --qid {shlex.quote(later.qid)}")
    steps.append(f"Try the gate: python3 {program} sweep{flag}")
    steps.append(f"Keep a good run as the baseline that later ones must match: python3 {program} bless{flag}")
    steps += _job(config.ci, init_files.command(program, named), secrets)
    if secrets:
        steps.append(f"Give the CI job {', '.join(secrets)} as a secret.")
    steps.append("Commit these files.")
    if gold and gold.notes:
        write(sys.stdout, "\n")
        for note in gold.notes:
            _say(note)
    if found:
        _describe(found, kept=existing)
    if plan.notes and not existing:
        write(sys.stdout, "\n")
        for note in plan.notes:
            _say(note)
    write(
        sys.stdout,
        "\nNext\n" + "".join(f"{line}\n" for n, step in enumerate(steps, 1) for line in wrap(step, f"  {n}. ")),
    )
    return 0


def _settings_file(named: str | None) -> Path:
    if named is None:
        return next((Path(name) for name in NAMES if Path(name).is_file()), Path(NAMES[0]))
    if not (path := Path(named)).is_file() and path.resolve().parent != Path.cwd().resolve():
        raise InputError(f"--config: init writes into the working folder. Run it in {path.parent}, or name no folder.")
    return path


def _questions(cases: Sequence[Case]) -> tuple[list[Case], Case]:
    """Those that show most of a service: they need nothing said before them, and their answer is text with a source."""
    alone = openers(cases)
    alone.sort(key=lambda case: (bool(case.history), case.checks_calls, not case.must_pass, not case.gold_citations))
    # The request may need a row's further fields.
    further = {name: value for name, value in alone[0].extra.items() if name not in KNOWN} if alone else {}
    sample, nonsense = (dataclasses.replace(case, extra=further) for case in (_SAMPLE, _NONSENSE))
    answerable = [case for case in alone if case.answerable and not case.only_calls]
    return answerable or [sample], next((case for case in alone if not case.answerable), nonsense)


def _discover(config: InitConfig, cases: Sequence[Case]) -> tuple[InitConfig, Discovery]:
    tools = any(isinstance(case.extra.get("tools"), list) for case in cases)
    found = discover(config, *_questions(cases), config.model, tools)
    if "{{" in (config.http or "") and found.cause in _NO_POST:
        config = dataclasses.replace(config, method="GET")
        found = discover(config, *_questions(cases), config.model, tools)
    return config, found


def _remedy(found: Discovery) -> str:
    if found.wants_model:
        return _NAME_THE_MODEL
    if found.unreachable:
        return remedy_for(found.cause) or "Fix that, and run init again."
    return _BY_HAND


def _require_no_secret(config: InitConfig) -> None:
    """A command is written to the file as it is, since only its author knows where a variable may stand in it."""
    for flag, command in (("--command", config.command), ("--token-command", config.token_command)):
        for name, value in written_credentials(str(command or "")):
            if len(value) >= _SECRET_LENGTH:
                raise InputError(f"{flag} holds a secret after {name}. Export it, and write ${{NAME}} in its place.")


def _without_secrets(config: InitConfig) -> tuple[dict[str, object], list[str], list[str]]:
    """The target's settings and headers for the file, and the variables that stand in for secrets among them."""
    default, moved = TargetConfig(), []
    target = {name: value for name in _PINNED if (value := getattr(config, name)) != getattr(default, name)}
    target = {name: value if isinstance(value, (int, float)) else str(value) for name, value in target.items()}
    if config.oauth:
        target["oauth"] = oauth = {name: value for name, value in vars(config.oauth).items() if value}
        if "${" not in config.oauth.client_secret:
            moved.append("GOLDGATE_CLIENT_SECRET")
            oauth["client_secret"] = "${GOLDGATE_CLIENT_SECRET}"
    if url := config.http:
        query = re.findall(r"[?&]([^=&]*)=(?!\$\{|\{\{)", url)
        if re.match(r"\w+://(?![^/@]*\$\{)[^/]*@", url) or any(map(names_credential, query)):
            url = "${GOLDGATE_URL}"
            moved.append("GOLDGATE_URL")
        target = {"http": url, **target}
    headers = []
    for name, value in config.header:
        if names_credential(name) and "${" not in value and "{{" not in value:
            moved.append("GOLDGATE_" + re.sub(r"\W", "_", name.upper()).replace("AUTHORIZATION", "TOKEN"))
            scheme = re.match(r"(?i)(bearer|basic|token) ", value)
            value = f"{scheme[0] if scheme else ''}${{{moved[-1]}}}"
        headers.append(f"{name}: {value}")
    return target, headers, moved


def _program() -> str:
    """How a CI job reaches goldgate. A nested clone or an environment is not part of the repository."""
    home, here = Path(__file__).resolve().parents[2], Path.cwd().resolve()
    launcher = home if home.is_file() else home / "harness.py"
    nested = any((folder / ".git").exists() for folder in launcher.parents if here in folder.parents)
    inside = launcher.is_file() and here in launcher.parents and not nested
    return launcher.relative_to(here).as_posix() if inside else single_file.NAME


def _job(kind: str, command: str, secrets: Sequence[str]) -> list[str]:
    """Writes the job, and gives any step that is left to the user."""
    if kind == "github":
        _create(Path(".github/workflows/goldgate.yml"), init_files.github_job(command, secrets).encode())
    elif kind == "shell":
        _create(Path("goldgate.sh"), init_files.shell_job(command, secrets).encode(), 0o777)
        return ["Have your CI run ./goldgate.sh."]
    else:
        usual = Path(".gitlab-ci.yml")
        pipeline = usual.read_bytes().decode("utf-8-sig", "replace") if usual.is_file() else ""
        job = init_files.gitlab_job(command, secrets, pipeline).encode()
        if usual.is_file() and "goldgate:" not in pipeline:
            _create(Path("goldgate.gitlab-ci.yml"), job)
            return ["Add goldgate.gitlab-ci.yml to `include:` in .gitlab-ci.yml."]
        _create(usual, job)
    return []


def _create(path: Path, content: bytes, mode: int = 0o666) -> None:
    if os.path.lexists(path):
        _say(f"Kept {path.as_posix()}, which is there already.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Fix that, and run init again.") from None
    _say(f"Wrote {path.as_posix()}")


def _describe(found: Discovery, kept: Path | None) -> None:
    record = found.last.record
    write(sys.stdout, "\n")
    assert record.reply
    if protocol := protocol_of(found.last.text):
        _say(f"The service speaks {protocol.title}.")
    _say(f'Asked "{clip(record.question, 200)}", and read the answer "{clip(record.reply.claim, 200)}".')
    _say(f"It cites {clip(', '.join(record.reply.citations), 200) or 'nothing'}.")
    if other := found.unrefused:
        got = f'"{other.reply.claim}"' if other.reply else f"a failure ({other.failure})"
        _say(f'"{clip(other.question, 200)}" has no answer, and got {clip(got, 300)}.')
        _say("If that is how it refuses, set reply.refusal_phrases or reply.refused in goldgate.yaml.")
    if kept and found.reply:
        write(
            sys.stdout,
            "\n".join([f"This mapping was not written, since {kept} was kept:", *mapping_yaml(found.reply), ""]),
        )


def _say(text: str, stream: TextIO | None = None) -> None:
    write(stream or sys.stdout, "\n".join(wrap(text, rest="  ")) + "\n")
