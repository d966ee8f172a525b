"""`goldgate review`: lets people grade a run's answers, or score a batch of scenarios."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence

from ..benchmarks.agents.scenarios.review import Review
from ..core.errors import InputError
from ..core.options import configure
from ..core.wording import count
from ..regression.baseline import find_run
from ..report.progress import Progress
from ..report.render import FORMATS
from ..report.text import wrap, write
from ..runner.review import AnswersReview
from ..runner.settings import gather
from ..runner.sheet import ReviewConfig
from .arguments import Arguments, flag_name, parse_arguments
from .help import show_help
from .measure import show_ending
from .output import show_wrong_call, stdout_kept_clear

_ABOUT = """Write a sheet of a run's answers for people to grade, or store their verdicts and grade the run again. \
The target is not asked.

RUN is the id or folder of a run of qa, sweep or score. The sheet lists the answers that the rules are unsure of. With \
--sample it lists random ones, whose verdicts give accuracy_corrected or precision_corrected. Every later run uses the \
verdicts.

For a run of scenarios, the sheet has each finding with its trace, and the verdicts hold for that batch alone."""

_EXAMPLES = (
    "review RUN --out review.html",
    "review RUN --sample 100 --out sheet.csv",
    "review RUN --verdicts sheet.csv --by Ana",
)
_OF_ANSWERS = ("sample", "seed", "missing", "verdict_store", "forbid", "baseline", "rule", "tolerance")
# The flags that a call which writes a sheet must hand on to the one that reads it.
_HANDED_ON = ("gold", "verdict_store", "runs_dir")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, ReviewConfig, max_words=1)
    if arguments.help:
        return show_help("review RUN [flags]", _ABOUT, ReviewConfig, _EXAMPLES, json=True)
    name = "review"
    try:
        layers = gather("review", ReviewConfig, arguments.flags, arguments.config)
        config = configure(ReviewConfig, layers)
        if not arguments.words:
            raise InputError("Name the run, as in `goldgate review RUN`. Its id is in its result.")
        folder = find_run(arguments.words[0], config.runs_dir)
        name = folder.result()["benchmark"]
        _refuse_strays(arguments, config, name == "scenarios")
        with stdout_kept_clear():
            review = Review(folder, config) if name == "scenarios" else AnswersReview(folder, layers, arguments.config)
            ending = review.grade(config.verdicts, Progress(sys.stderr)) if config.verdicts else None
    except InputError as error:
        if arguments.flags.values.keys().isdisjoint(("verdicts", *FORMATS)):
            raise
        return show_wrong_call(name, str(error), argv, "review")
    if ending:
        return show_ending(ending, arguments.json)
    path = config.out or folder.path / "review.csv"
    call = ["goldgate", "review", str(folder.path), "--verdicts"]
    if isinstance(review, Review):
        told = f'{path} has {count(review.export(path), "trial")}. Write pass or fail under "verdict" and your name'
        return _tell(f'{told} under "by". Then run:', shlex.join([*call, str(path)]))
    is_page = path.suffix.lower() != ".csv"
    given = arguments.flags.values
    flags = [word for key in _HANDED_ON if key in given for word in (flag_name(key), str(given[key]))]
    then = shlex.join([*call, f"{path.stem}.csv" if is_page else str(path), *flags, "--by", config.by or "NAME"])
    if not (rows := review.export(path, then)):
        return _tell(_nothing_to_review(config))
    how = "Open it in a browser, and save the sheet at the end" if is_page else 'Write yes or no under "verdict"'
    kind = "random answer" if config.sample else "unsure answer"
    return _tell(f"{path} has {count(rows, kind)}. {how}. Then run:", then)


def _refuse_strays(arguments: Arguments, config: ReviewConfig, of_scenarios: bool) -> None:
    given = arguments.flags.values
    if strays := [key for key in (_OF_ANSWERS if of_scenarios else ["scoring"]) if key in given]:
        raise InputError(f"{flag_name(strays[0])} is {'not' if of_scenarios else 'only'} for scenarios. Leave it out.")
    if "redact" in given and config.redact and not (of_scenarios or config.verdicts):
        raise InputError("A sheet cannot do without its questions and answers. Leave out --redact.")


def _nothing_to_review(config: ReviewConfig) -> str:
    if config.sample:
        return "Every answer of the sample has a verdict, so there is nothing to review."
    return "No answer is left unsure, so there is nothing to review. To check the rules themselves, add --sample 100."


def _tell(text: str, call: str = "") -> int:
    write(sys.stdout, "\n".join([*wrap(text), *([f"  {call}"] if call else []), ""]))
    return 0
