"""Corrects a run's main figure for the grader's errors, by people's verdicts on a random sample of its answers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ..checks._stored import as_people_read
from ..checks.accuracy import accuracy
from ..checks.check import Check, Mark, Rules
from ..checks.grader import Grader, Place
from ..checks.precision import precision
from ..checks.tally import effective_clusters
from ..core.figure import Figure, Metric
from ..core.findings import Findings
from ..core.grade import Grade
from ..core.wording import count
from ..gold.verdicts import Draw, Verdicts
from ..stats.prediction_powered import Group, corrected_rate
from .answers import Answer, first_distinct, in_random_order, list_answers
from .context import Context

AGREEMENT = Figure("grader_agreement", about="verdicts that people confirmed")
# A smaller sample mostly repeats the grader's own figure, under the name of a corrected one.
LEAST_SAMPLE = 20

_NO_SAMPLE = "no random sample has been reviewed; write one with `goldgate review {} --sample 100 --out sheet.csv`"


def corrected_check(figures: Sequence[Figure]) -> Check | None:
    """The check that can be corrected in a benchmark with these figures."""
    return next((check for check in (accuracy, precision) if check.figure in figures), None)


def corrected_figures(check: Check) -> tuple[Figure, Figure]:
    return Figure(f"{check.name}_corrected", about="as people would grade it"), AGREEMENT


def correct(context: Context, grader: Grader, check: Check) -> dict[Place, dict[str, Metric]]:
    """The figures of each cell."""
    answers = list_answers(context, grader, context.folder.records())
    sample, why = _reviewed_sample(answers, grader.rules.verdicts, context.run_id)
    names = [figure.name for figure in corrected_figures(check)]
    labelled, found = _by_place(sample), {}
    for place, own in _by_place(answers).items():
        if sample:
            rate = corrected_metric(check, own, labelled[place], grader.rules)
            found[place] = dict(zip(names, (rate, _agreement(labelled[place], grader.rules.verdicts))))
        else:
            found[place] = dict.fromkeys(names, Metric(None, 0, why=why))
    return found


def corrected_notes(figures: Sequence[Figure], found: Findings) -> Iterator[str]:
    """A figure with no gate is shown without its interval, and not at all if it was not measured."""
    rate, agreement = (found.metrics[figure.name] for figure in figures)
    if rate.value is None or rate.ci95 is None:
        if not any(gate.figure in figures for gate in found.gate_results or ()):
            yield f"{figures[0].name} was not measured: {rate.why}."
        return
    low, high = rate.ci95
    note = f"{figures[0].name} is {rate.value:.3f} (95% range {low:.2f}-{high:.2f})"
    note += f", by people's verdicts on {count(rate.n or 0, 'random question')}."
    if agreement.value is not None:
        note += f" Where the grader was sure, they agreed with it on {agreement.value:.0%} of {agreement.n:,}."
    yield note


def _by_place(answers: Iterable[Answer]) -> dict[Place, list[Answer]]:
    places: dict[Place, list[Answer]] = {}
    for answer in answers:
        places.setdefault(answer.place, []).append(answer)
    return places


def _reviewed_sample(answers: Sequence[Answer], verdicts: Verdicts, run: str) -> tuple[list[Answer], str]:
    """The largest sample in which every answer has a verdict, or else why there is none.

    Those that were skipped, or have changed since, may be just the ones that the grader gets wrong.
    """
    if all(answer.key in verdicts.people for answer in answers):
        return list(answers), ""
    orders = {seed: in_random_order(answers, seed) for seed in {draw.seed for draw in verdicts.draws}}
    faults = []
    for draw in sorted(verdicts.draws, key=lambda draw: (-draw.size, draw.seed)):
        sample = list(first_distinct(orders[draw.seed], draw.size))
        if not (fault := _fault(sample, answers, draw, verdicts, run)):
            return sample, ""
        faults.append(fault)
    return [], faults[0] if faults else _NO_SAMPLE.format(run)


def _fault(sample: Sequence[Answer], answers: Sequence[Answer], draw: Draw, verdicts: Verdicts, run: str) -> str:
    asked, drawn = _questions_by_place(answers), _questions_by_place(sample)
    keys = {answer.key for answer in sample}
    if any(drawn[place] < min(LEAST_SAMPLE, questions) for place, questions in asked.items()):
        fault = f"is too small, since it needs {LEAST_SAMPLE} questions{' in each cell' if len(asked) > 1 else ''}"
        size = max(100, draw.size + LEAST_SAMPLE * len(asked))
    elif missing := keys - verdicts.people.keys():
        fault, size = f"lacks a verdict for {len(missing):,} that were skipped or have changed", draw.size
    else:
        return ""
    command = f"goldgate review {run} --sample {size} --seed {draw.seed} --missing --out sheet.csv"
    return f"the sample of {count(len(keys), 'answer')} {fault}; list what it lacks with `{command}`"


def _questions_by_place(answers: Iterable[Answer]) -> Counter[Place]:
    return Counter(place for place, _ in {(answer.place, answer.case.qid) for answer in answers})


def corrected_metric(check: Check, answers: Sequence[Answer], sample: Sequence[Answer], rules: Rules) -> Metric:
    """The groups are by the grader's own verdicts. Those of people enter only as labels, and only from the sample."""
    sizes, labelled, counted, right = (defaultdict[str, float](float) for _ in range(4))
    for answer, weight in _weighed(answers):
        sizes[_verdict(answer.marks[check.name])] += weight
    for answer, weight in _weighed(sample):
        group = _verdict(answer.marks[check.name])
        label = _verdict(check.grade(answer.case, as_people_read(answer.case, answer.reply, rules.verdicts), rules))
        labelled[group] += weight
        counted[group] += weight if label else 0
        right[group] += weight if label == "pass" else 0
    groups = []
    for group, size in sizes.items():
        # Precision leaves out refusals, and people may see one where the rules did not, or the other way round.
        applies = counted[group] / labelled[group] if labelled[group] else float(bool(group))
        groups.append(Group(size * applies, counted[group], right[group], assumed=float(group == "pass")))
    if not (size := sum(group.size for group in groups)):
        return Metric(None, 0, why=check.unmeasured)
    cases = {answer.case.qid: answer.case for answer in answers}
    drawn = len({answer.case.qid for answer in sample})
    clusters = effective_clusters(cases.values()) or len(cases)
    rate, ci95 = corrected_rate(groups, drawn / len(cases), clusters * size / len(cases))
    return Metric(rate, drawn, ci95)


def _weighed(answers: Sequence[Answer]) -> Iterator[tuple[Answer, float]]:
    """Each question counts once, however often it was asked."""
    replies = Counter(answer.case.qid for answer in answers)
    return ((answer, 1 / replies[answer.case.qid]) for answer in answers)


def _agreement(sample: Sequence[Answer], verdicts: Verdicts) -> Metric:
    """Over the different answers of the sample on which both the grader and people are sure."""
    pairs = {one.key: (_verdict(one.marks[accuracy.name]), verdicts.agreed(one.key)) for one in sample}
    agree = [(ours == "pass") == theirs for ours, theirs in pairs.values() if ours != "unsure" and theirs is not None]
    return Metric.rate(sum(agree), len(agree), "the grader was sure of no answer in the sample")


def _verdict(mark: Mark) -> str:
    return mark.verdict if isinstance(mark, Grade) else ""
