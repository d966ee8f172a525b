"""The two sides of a comparison, and what makes them unfit to compare."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..checks.variants import is_variant
from ..core.comparable import comparable_conditions, settings_in_role
from ..core.errors import InputError
from ..core.figure import Figure, Metric
from ..core.findings import Score
from ..core.record import Record
from ..core.wording import clip, count
from .fingerprints import Fingerprints
from .guard import P95, ArmFigures

_RUN_ALIKE = "Run both with the same settings, or bless a new baseline with --force-regen."
_SAME_GOLD = "Use the baseline's gold set, or bless a new baseline with --force-regen."
# `score` grades the records of a sweep by the same rules.
SAME_AS = {"score": "sweep"}


class Request(NamedTuple):
    """A baseline keeps `n` requests that got the same reply as one, without their times."""

    arm: str
    record: Record
    n: int = 1


@dataclass(frozen=True)
class Side:
    """A run, a blessed baseline or another tool's scores. `failed` holds the questions with a failed request.

    `requests` reads those of the cells anew at each call. `gradable` are the questions that they are enough to grade.
    """

    name: str
    scores: Sequence[Score] = ()
    benchmark: str | None = None
    run_id: str | None = None
    validity: str = "VALID"
    reasons: Sequence[str] = ()
    level: str | None = None
    conditions: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Figure] = field(default_factory=dict)
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    gated: Collection[str] = ()
    cells: Sequence[ArmFigures] = ()
    failed: Collection[str] = ()
    questions: Mapping[str, str] = field(default_factory=dict)
    prints: Fingerprints = field(default_factory=dict)
    requests: Callable[[], Iterable[Request]] = tuple
    gradable: Collection[str] = ()
    is_run: bool = False

    @cached_property
    def facts(self) -> dict[str, Any]:
        return comparable_conditions(self.conditions)

    def setting(self, key: str) -> object:
        """Unlike `facts`, it tells a switch that is off from one that is not recorded."""
        settings = self.conditions.get("settings")
        return self.facts.get(key, settings.get(key) if isinstance(settings, Mapping) else None)

    @cached_property
    def has_variants(self) -> bool:
        return any(is_variant(score.qid) for score in self.scores)

    @property
    def timed(self) -> bool:
        return any(cell.metrics.get(P95, Metric(None)).value is not None for cell in self.cells)


def require_same_terms(baseline: Side, current: Side) -> None:
    """Refuse sides that were graded on different terms. What only one side records cannot be checked."""
    bases = (str(side.conditions.get("base") or side.benchmark or "") for side in (baseline, current))
    kinds = [SAME_AS.get(base, base) for base in bases]
    if all(kinds) and kinds[0] != kinds[1]:
        raise _refusal("the benchmark", baseline.benchmark, current.benchmark, "Compare runs of one benchmark.")
    ours = all("goldgate" in side.conditions for side in (baseline, current))
    settings = {} if ours and (baseline.prints or current.prints) else {"gold_sha256": ("the gold hash", _SAME_GOLD)}
    settings.update({name: (name, _RUN_ALIKE) for name in _in_role("always", baseline, current)})
    if not ours:
        # Our own graders' versions score on one scale. Nothing is known of another tool's.
        settings["grader"] = ("the grader version", "Grade both with the same version.")
    for key, (what, remedy) in settings.items():
        old, new = baseline.setting(key), current.setting(key)
        if None not in (old, new) and _plain(old) != _plain(new):
            raise _refusal(what, clip(_plain(old), 24), clip(_plain(new), 24), remedy)


def _in_role(role: Literal["always", "latency"], *sides: Side) -> list[str]:
    return [name for side in sides for name in settings_in_role(side.conditions, role)]


def require_scores(side: Side, rule: str) -> None:
    """Without them, a pass could be taken to vouch for figures that nothing has looked at, such as a throughput."""
    if not side.scores and rule != "guard":
        raise InputError(f"{side.name} has no per-item scores. --rule guard can compare its p95 and gated rates alone.")


def require_same_load(baseline: Side, current: Side) -> None:
    remedy = "Run both at the same load, or leave latency out with --tolerance p95=off."
    rates = [", ".join(sorted({f"{cell.rps or 0:g}" for cell in side.cells})) + " rps" for side in (baseline, current)]
    if rates[0] != rates[1]:
        raise _refusal("the load, on which latency depends", rates[0], rates[1], remedy)
    for key in _in_role("latency", baseline, current):
        old, new = baseline.facts.get(key), current.facts.get(key)
        if None not in (old, new) and old != new:
            raise _refusal("the load, on which latency depends", f"{key} {old}", f"{key} {new}", remedy)


def require_same_items(baseline: Side, current: Side) -> set[str]:
    """Refuse different arms, metrics or items. Returns the questions that a failed request left unpaired.

    A benchmark may score a question only where the score applies, as provenance does not to a refusal. In another
    tool's file a missing score could as well be a lost row, so there each must have its pair.
    """
    ours = all("goldgate" in side.conditions for side in (baseline, current))
    old, new = ({score.arm for score in side.scores} for side in (baseline, current))
    if old != new:
        raise _unlike("the arms", _only(old, new))
    metrics, new = ({score.metric for score in side.scores} for side in (baseline, current))
    if metrics - new and not ours:
        raise _unlike("the metrics", _only(metrics, new))
    before, after = (
        {(*score[:3], "" if ours else score.metric) for score in side.scores if ours or score.metric in metrics}
        for side in (baseline, current)
    )
    lost = {key for key in before - after if key[0] not in current.failed}
    gained = {key for key in after - before if key[0] not in baseline.failed}
    if not (lost or gained):
        return {key[0] for key in before ^ after}
    old, new = ({score.qid for score in side.scores} | {*side.failed} for side in (baseline, current))
    if old == new:
        qid = min(lost | gained)[0]
        old, new = ({_item(*key) for key in keys if key[0] == qid} for keys in (lost, gained))
    raise _unlike("the queries", _only(old, new))


def _item(qid: str, arm: str, stratum: str, metric: str) -> str:
    named = (("metric", metric), ("stratum", stratum), ("arm", arm))
    return ", ".join([qid, *(f"{what} {name}" for what, name in named if name)])


def _unlike(what: str, found: str) -> InputError:
    return InputError(f"These cannot be compared, since {what} differ: {found}. {_RUN_ALIKE}")


def same_hardware(baseline: Side, current: Side) -> bool:
    """What users declare is the target's own, so it outranks the machine that only sent the requests."""
    declared = [side.facts.get("declared hardware") for side in (baseline, current)]
    machines = [side.facts.get("hardware") for side in (baseline, current)]
    old, new = declared if all(declared) else machines
    return not (old and new) or bool(old == new)


def paired_cells(baseline: Side, current: Side) -> list[tuple[ArmFigures, ArmFigures]]:
    """Cells by arm and rate. Runs at different rates are set side by side on each arm's worst figures."""
    sides: Sequence[Sequence[ArmFigures]] = (baseline.cells, current.cells)
    if {(cell.arm, cell.rps) for cell in baseline.cells} != {(cell.arm, cell.rps) for cell in current.cells}:
        sides = [list(_worst_by_arm(side)) for side in (baseline, current)]
    old, new = ({(cell.arm, cell.rps): cell for cell in cells} for cells in sides)
    if old.keys() != new.keys():
        raise _unlike("the arms", _only({arm for arm, _ in old}, {arm for arm, _ in new}))
    return [(old[key], cell) for key, cell in new.items()]


def _worst_by_arm(side: Side) -> Iterator[ArmFigures]:
    for arm in dict.fromkeys(cell.arm for cell in side.cells):
        cells = [cell for cell in side.cells if cell.arm == arm]
        worst = {
            name: figure.worst(cell.metrics.get(name, Metric(None)) for cell in cells)
            for name, figure in side.figures.items()
        }
        yield ArmFigures(arm, None, worst)


def _only(old: set[str], new: set[str]) -> str:
    def listed(side: str, names: Sequence[str]) -> str:
        shown = ", ".join(f'"{clip(name, 100)}"' for name in names[:3])
        others = f" and {count(len(names) - 3, 'other')}" if len(names) > 3 else ""
        return f"only {side} has {shown}{others}"

    parts = (("the baseline", sorted(old - new)), ("the current run", sorted(new - old)))
    return "; ".join(listed(side, names) for side, names in parts if names)


def _plain(value: object) -> str:
    """5, 5.0 and "5" are one k."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _refusal(what: str, old: object, new: object, remedy: str) -> InputError:
    return InputError(f"These cannot be compared. They differ in {what}: {old} in the baseline, {new} now. {remedy}")
