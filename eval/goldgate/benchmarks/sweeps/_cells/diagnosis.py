"""Reads the pattern of a run's figures, and names the likely cause with its remedy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from ....checks.correctness import Outcome
from ....checks.misses import gold_misses
from ....checks.tally import Question
from ....core.findings import Diagnosis
from ....core.wording import amount, count
from .cells import Judged
from .figures import ACCURACY_GATES, CORRECT, REFUSED_WITH_SOURCE
from .turns import rate_counts

# A target that returns under this share of the rate that it is offered is not keeping up.
_KEEPING_UP = 0.8
# Under this share of the questions with their source retrieved, retrieval is the first thing to fix.
_RETRIEVAL_SOUND = 0.8

_FASTER = "Lower max_tokens or rerank_depth, and turn on intersect and knee."
_ROOMIER = (
    "Look for readiness waits or locks in the request path, and for a cold model or index (--warmup shows that). "
    "Otherwise add capacity; `goldgate run capacity` finds the rate that it can hold."
)


def diagnose(cells: Sequence[Judged]) -> list[Diagnosis]:
    """Each diagnosis once, from the first cell that shows it."""
    found: dict[str, Diagnosis] = {}
    for judged in cells:
        if judged.verdict == "invalid":
            continue
        for one in (*_latency(judged, cells), *_refusals(judged), *_accuracy(judged), *_repeats(judged)):
            finding = f"{judged.label[:1].upper()}{judged.label[1:]}: {one.finding}" if judged.label else one.finding
            found.setdefault(one.code, Diagnosis(one.code, finding, one.remedy))
    return list(found.values())


def _latency(judged: Judged, cells: Sequence[Judged]) -> Iterator[Diagnosis]:
    breached = [gate for gate in judged.gate_results if gate.breached and gate.metric.quantile]
    rps, achieved, offered = judged.cell.rps, judged.value("achieved_rps"), judged.value("offered_rps")
    p50, p95 = judged.value("p50"), judged.value("p95")
    # A percentile that falls on quick failures stands at the timeout, and says nothing of speed.
    of_failures = breached and breached[0].metric.why and "timeout" not in judged.cell.traffic.causes
    if p50 is None or p95 is None or of_failures:
        return
    calmer = [
        other
        for other in cells
        if other.cell.number == judged.cell.number
        and (other.cell.rps or 0) < (rps or 0)
        and not other.breached("p50", "p90", "p95", "p99")
    ]
    # The median must show a queue too: one late reply at the end stretches the span of the replies just as much.
    queued = p50 > 2 * min(judged.cell.traffic.reply_ms, default=p50) and judged.cell.traffic.samples >= 5
    if rps and achieved and offered and achieved < _KEEPING_UP * offered and queued and (breached or calmer):
        yield Diagnosis(
            "throughput-collapses",
            f"The target returned {achieved:.3g} of the {rps:g} {rate_counts(judged.cell.grader.cases.values())} "
            "a second that it was sent, so they queue.",
            _ROOMIER,
        )
    elif breached and p50 <= breached[0].limit:
        name, value = breached[0].figure.name, breached[0].metric.value or 0
        yield Diagnosis(
            "slow-tail",
            f"{name} is over at {amount(value, 'ms')} while p50 is fine at {amount(p50, 'ms')}. "
            + _stage(judged, lambda ms: ms[name] - ms["p50"], value - p50, "The tail", name),
            _FASTER,
        )
    elif breached and calmer:
        yield Diagnosis(
            "throughput-collapses",
            f"p50 is {amount(p50, 'ms')}, though the same configuration is in time at {calmer[-1].cell.rps:g} rps.",
            _ROOMIER,
        )
    elif breached:
        yield Diagnosis(
            "slow-throughout",
            f"Most requests are slow: p50 is {amount(p50, 'ms')}. "
            + _stage(judged, lambda ms: ms["p50"], p50, "The time", "p95"),
            f"{_FASTER} Or use a smaller model or faster hardware.",
        )


def _stage(judged: Judged, size: Callable[[dict[str, float]], float], whole: float, what: str, high: str) -> str:
    """Names the stage that holds most of `whole`, or says that the stages do not account for it."""
    stages = {stage: dict(times) for stage, times in judged.stage_ms.items()}
    if not stages:
        return "Have the service report stage_ms, to see in which stage."
    if sum(map(size, stages.values())) < whole / 2:
        return f"{what} is outside the stages that the service reports: in a queue, the network or untimed code."
    stage, times = max(stages.items(), key=lambda item: size(item[1]))
    return f"{what} is in the {stage} stage (p50 {amount(times['p50'], 'ms')}, {high} {amount(times[high], 'ms')})."


def _accuracy(judged: Judged) -> Iterator[Diagnosis]:
    precision, hits, tally = judged.value("precision"), judged.metrics["chr"], judged.cell.tally
    questions = tally.questions.values()
    # Unsure answers have a diagnosis of their own, and say nothing of what is wrong with the system.
    breached = {gate.figure.name for gate in judged.gate_results if gate.breached and not gate.rests_on_unsure}
    if breached.isdisjoint({"precision", "chr"}) or precision is None:
        return

    def weight(outcome: Outcome) -> float:
        return sum(one.outcomes(CORRECT.name)[outcome] / one.replies for one in questions if one.replies)

    def is_low(name: str, value: float | None) -> bool:
        limits = [gate.limit for gate in judged.gate_results if gate.figure.name == name]
        return value is not None and value < min(limits, default=ACCURACY_GATES[name])

    # Answers to unanswerable questions lower both figures too, and have a diagnosis of their own.
    answerable = tally.of(one for one in questions if one.case.answerable)
    answered, cited = answerable.rate("precision"), answerable.rate("chr").value
    right = answered.value if answered.at_best is None else answered.at_best
    lacking = weight(Outcome.WRONG_FACTS) + weight(Outcome.WRONG_BOTH)
    if weight(Outcome.WRONG_CALLS) > lacking + weight(Outcome.WRONG_CITATION) and not is_low("chr", cited):
        return  # The checks of tool calls have their own diagnoses.
    if not is_low("precision", right) and not is_low("chr", cited):
        yield _too_few_refusals("Precision and CHR are lowered by answers to questions that have no answer.")
    elif (uncited := weight(Outcome.WRONG_CITATION)) > lacking:
        misses = gold_misses(tally, [CORRECT.name])
        example = next((miss.reason for miss in misses if miss.kind == Outcome.WRONG_CITATION.value), "has none")
        yield Diagnosis(
            "wrong-citations",
            f"Grounding is weak: {count(round(uncited) or 1, 'answer')} had the right facts and no citation hit "
            f"(one {example}). {_recall(judged)[0]}",
            "Cite only retrieved documents, by the ids that the gold set uses. If another document holds the answer "
            "too, add it to gold_citations. `goldgate probe` shows which ids are read.",
        )
    elif is_low("chr", cited):
        finding, remedy = _recall(judged)
        both = f"Precision ({precision:.2f}) and CHR ({hits.value or 0:.2f})"
        yield Diagnosis("poor-grounding", f"{both} point to poor grounding. {finding}", remedy)
    else:
        among = " on answerable questions" if cited not in (None, hits.value) else ""
        sources = "Precision" if cited is None else f"CHR is fine{among} ({cited:.2f}) but precision"
        claims = count(round(lacking) or 1, "claim")
        yield Diagnosis(
            "wrong-claims",
            f"{sources} is low ({answered.value or 0:.2f}): {claims} lacked the gold facts.",
            "Read the misses. If the answers are wrong or cut short, fix the prompt or raise max_tokens. If they "
            "are right in other words, add those forms to the gold set's facts.",
        )


def _recall(judged: Judged) -> tuple[str, str]:
    """What recall@k says of the cause, and the remedy for that."""
    recall, k = judged.metrics["recall@k"], judged.cell.grader.rules.k
    retrieval = "Raise k_lex and k_sem, turn off intersect, and check that the index is whole and uses the gold ids."
    generation = "Fix the reranker or the prompt, so that the answer is taken from the right passage and cites it."
    if recall.value is None or recall.skipped:
        return "With retrieved ids, recall@k would tell retrieval from generation.", f"{retrieval} {generation}"
    if recall.value < _RETRIEVAL_SOUND:
        return f"recall@{k} is {recall.value:.2f}, so retrieval is at fault: it misses the gold sources.", retrieval
    return f"recall@{k} is {recall.value:.2f}, so the gold sources are found and generation is at fault.", generation


def _refusals(judged: Judged) -> Iterator[Diagnosis]:
    tally = judged.cell.tally
    if judged.breached("under"):
        finding = (
            f"The system answered {judged.value('under'):.0%} of the questions that have no answer, and each such "
            "answer lowers precision and CHR."
        )
        if not judged.value("refused"):
            finding += " It never refused. If the misses are refusals, list their words under reply.refusal_phrases."
        yield _too_few_refusals(finding)
    if judged.breached("over"):
        finding = f"The system refused {judged.value('over'):.0%} of the questions that have an answer."
        had_source = tally.rate(REFUSED_WITH_SOURCE.name).value
        if had_source is not None:
            finding += f" A gold source was retrieved for {had_source:.0%} of those."
        if had_source is not None and had_source < 0.5:
            remedy = "Fix retrieval first: raise k_lex and k_sem, turn off intersect, and check the index."
        elif judged.breached("under"):
            remedy = "The guard errs both ways, so no threshold fixes it. Have it test whether a passage answers."
        else:
            remedy = "Loosen the refusal guard or its prompt, so that it answers when the source is at hand."
        yield Diagnosis("too-many-refusals", finding, remedy)


def _too_few_refusals(finding: str) -> Diagnosis:
    remedy = "Where no passage holds the answer, the guard or the prompt must refuse, and add no guess."
    return Diagnosis("too-few-refusals", finding, remedy)


def _verdicts(question: Question) -> set[Outcome]:
    wrong = set(question.outcomes(CORRECT.name))
    return {*wrong, Outcome.CORRECT} if question.mean(CORRECT.name) else wrong


def _repeats(judged: Judged) -> Iterator[Diagnosis]:
    """Other wording alone is only worth a word when the cell failed on accuracy."""
    questions = judged.cell.tally.questions.values()
    flipping = [one for one in questions if len(_verdicts(one)) > 1]
    reworded = [one for one in questions if one.case.qid in judged.cell.reworded]
    if not judged.breached(*ACCURACY_GATES):
        reworded = []
    if varying := flipping or reworded:
        how = "with different verdicts" if flipping else "in different words"
        yield Diagnosis(
            "unstable-answers",
            f"{count(len(varying), 'question')} got different answers on repeats, {how}, "
            f"such as {varying[0].case.qid}.",
            "Set temperature to 0 and fix the seed. If retrieval varies too, look for a fragmented index, replicas "
            "that differ, or vectors that are not normalised.",
        )
