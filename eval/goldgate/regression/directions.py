"""Which way each metric is better: as it is stated, as its name is known, or at worst as its name suggests."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..core.errors import InputError
from ..core.findings import Concern
from ..core.wording import clip
from .sides import Side

# Each is matched against whole words of a name, which are joined by underscores.
_LOWER = (
    r"p\d\d|ms|(?<!per_)sec(ond)?s|latency|duration|(run)?time|timeouts?|elapsed|ttft|tpot|cost|price|usd|loss|perplexity|ppl|"
    r"errors?|fail(ed|ures?)|wer|cer|ter|mae|r?mse|fp|fn|fpr|fnr|false_(positive|negative)s?|distance|"
    r"hallucinat(ed|ions?)|toxic(ity)?|bias(ed)?|harmful(ness)?|maliciousness|noise_sensitivity(_mode)?(_relevant)?|misuse|violations?|"
    r"violence|self_harm|hate|defects?|leaks?|invented|(under|over)_refusal|incorrect|wrong|"
    r"^(under|over)$|^((total|prompt|completion|input|output)_)?tokens$"
)
_HIGHER = (
    r"correct(ness)?|acc(uracy)?|precision|recall|f1|f_?score|em|exact_match|pass(ed)?|success|"
    r"ndcg\d*|mrr\d*|map|hits?|auc|iou|bleu\d*|rouge(\d|l|lsum)?|meteor|chrf|bert_?score|similarity|"
    r"faithful(ness)?|grounded(ness)?|relevan(ce|cy)|utilization|coherence|fluency|helpfulness|completeness|"
    r"conciseness|coverage|adherence|alignment|retention|task_completion|summari[sz]ation|summary_score|"
    r"string_present|throughput|per_sec(ond)?|qps|chr|provenance|well_formed|^(retrieval|stable|tools)$"
)
# More of these is usually worse, but not in every tool or every test.
_OFTEN_LOWER = r"refus(als?|ed)|abst(ain(ed)?|entions?)|leakage|missing|missed|drop|gap|tokens$|retries"
# These can turn a name round, as in `no_errors`, `time_saved` and `accuracy_std`.
_TURNS = r"no|non|not|un|without|free|less|avoid(ed|ance)?|saved|savings?|reduction|detect(ed|ion)|std|delta"


class Direction(NamedTuple):
    lower_is_better: bool
    is_guess: bool = False


def direction_by_name(metric: str) -> Direction:
    name = "_".join(re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", metric).lower()))
    rest, lower = re.subn(_whole(_LOWER), "", name)
    higher, often_lower, turns = (re.search(_whole(words), rest) for words in (_HIGHER, _OFTEN_LOWER, _TURNS))
    if lower:
        return Direction(lower_is_better=True, is_guess=bool(higher or turns))
    return Direction(lower_is_better=bool(often_lower), is_guess=bool(often_lower or turns or not higher))


def _whole(words: str) -> str:
    return f"(?<![^_])(?:{words})(?![^_])"


def directions(baseline: Side, current: Side, lower: Collection[str], higher: Collection[str]) -> dict[str, Direction]:
    """Of every metric that the baseline scores. `lower` and `higher` are the user's word, which outranks a file's."""
    metrics = sorted({score.metric for score in baseline.scores})
    for flag, names in (("--lower-is-better", lower), ("--higher-is-better", higher)):
        if unknown := sorted(set(names) - set(metrics)):
            raise InputError(f'{flag}: there is no metric "{unknown[0]}". Choose from: {", ".join(metrics)}.')
    if both := set(lower) & set(higher):
        raise InputError(f'"{min(both)}" is in both --lower-is-better and --higher-is-better. Keep it in one.')
    stated = {
        **{name: one.better for side in (baseline, current) for name, one in side.figures.items() if one.better},
        **dict.fromkeys(lower, "lower"),
        **dict.fromkeys(higher, "higher"),
    }
    found = {name: direction_by_name(name) for name in metrics}
    found.update((name, Direction(stated[name] == "lower")) for name in metrics if name in stated)
    if any("goldgate" in side.conditions for side in (baseline, current)):
        return {name: one._replace(is_guess=False) for name, one in found.items()}
    return found


def guesses(found: dict[str, Direction], moved: Collection[str]) -> Iterator[Concern]:
    """A wrong guess turns a drop into a gain. It decides nothing for a metric of which no score `moved`."""
    guessed = [name for name, one in found.items() if one.is_guess and name in moved]
    for better, is_lower in (("higher", False), ("lower", True)):
        if names := [name for name in guessed if found[name].lower_is_better == is_lower]:
            yield Concern(
                f"{better.title()} is taken as better in {clip(', '.join(names), 200)}, which is only a guess. "
                "Say which way is better with --higher-is-better or --lower-is-better."
            )
