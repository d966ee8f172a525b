"""Whether a claim has support: in the agent's trace, in what it cites, and when the cited query is run again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....core.wording import clip
from ....grading.quoting import Output, content_words, quoted_values
from .conclusion import Claim, Finding, Lookup


@dataclass(frozen=True)
class Rerun:
    """What a cited query gave the harness while the fault was in place, or the `problem` that kept it from running."""

    output: str = ""
    problem: str = ""
    tolerance: float = 0


Reruns = Mapping[tuple[str, str], Rerun]


@dataclass(frozen=True)
class TracedCitation:
    """A citation that the trace bears out. `again` is None if its tool is not one that can be run."""

    lookup: Lookup
    cited: Output
    again: Output | None = None
    tolerance: float = 0

    @property
    def newest(self) -> Output:
        return self.cited if self.again is None else self.again


@dataclass(frozen=True)
class Support:
    """A claim with the `sources` that show it, or the `problem` for which it is dropped."""

    claim: Claim
    sources: tuple[TracedCitation, ...] = ()
    problem: str = ""
    invented: bool = False


def weigh_claims(finding: Finding, reruns: Reruns) -> list[Support]:
    traced: dict[tuple[str, str], list[Output]] = {}
    for lookup in finding.trace:
        traced.setdefault(lookup.key, []).append(Output(lookup.result))
    again = {key: Output(rerun.output) for key, rerun in reruns.items()}

    def weigh(claim: Claim) -> Support:
        sources = []
        for lookup in claim.evidence:
            if not (results := traced.get(lookup.key)):
                return Support(claim, problem=f"it cites {lookup}, which is not in the trace", invented=True)
            cited = results[-1] if lookup.result is None else Output(lookup.result)
            if not any(result.includes(cited) for result in results):
                return Support(claim, problem=f"the trace has another result for {lookup}", invented=True)
            sources.append(
                TracedCitation(lookup, cited, again.get(lookup.key), reruns.get(lookup.key, Rerun()).tolerance)
            )
        for lookup in claim.evidence:
            if problem := reruns.get(lookup.key, Rerun()).problem:
                return Support(claim, problem=f"{lookup} could not be run again ({problem})")
        return _shown(claim, sources) if sources else Support(claim, problem="it cites nothing")

    return [weigh(claim) for claim in finding.claims]


def _shown(claim: Claim, sources: Sequence[TracedCitation]) -> Support:
    """What the claim takes from its evidence, values and words alike, must come back when the query is run again."""
    queries = Output([source.lookup.query for source in sources])
    taken = []
    for value in quoted_values(claim.text):
        if any(source.cited.holds(value) for source in sources):
            taken.append(value)
        elif not queries.holds(value):
            return Support(claim, problem=f'its evidence does not hold "{clip(value.text, 60)}"')
    words = content_words(claim.text) & frozenset().union(*(source.cited.words for source in sources))
    if not taken and not words:
        return Support(claim, problem="it takes no value or word from its evidence")
    lost = [value.text for value in taken if not any(one.newest.holds(value, one.tolerance) for one in sources)]
    if lost := lost or sorted(words.difference(*(source.newest.words for source in sources))):
        return Support(claim, problem=f'run again, its query does not give "{clip(lost[0], 60)}"')
    showing = [
        source
        for source in sources
        if words & source.cited.words & source.newest.words
        or any(source.cited.holds(value) and source.newest.holds(value, source.tolerance) for value in taken)
    ]
    return Support(claim, tuple(showing))
