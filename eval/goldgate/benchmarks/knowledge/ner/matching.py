"""Pairs predicted entity mentions with gold ones, one to one."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ....demo.shapes import Mention, folded

# Scripts that are written without spaces, in which each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_RUN = rf"[^\s!-/:-@\[-`{{-~\xa1-\xbf\u060c\u0964\u2000-\u206f\u3000-\u303f{_UNSPACED}]+"
# A sign beside a digit stays inside its word, so that the tag P-101 and the number 16.2 are one word each.
_WORD = re.compile(rf"[{_UNSPACED}]|{_RUN}(?:(?:(?<=\d)[-./]|[-./](?=\d)){_RUN})*")

Words = tuple[str, ...]
Links = Iterator[tuple[int, int]]


class Pairing(NamedTuple):
    """`pairs` are of a gold and a predicted mention."""

    pairs: list[tuple[Mention, Mention]]
    missed: list[Mention]
    spurious: list[Mention]


def words(text: str) -> Words:
    plain = folded(text).replace("\u2010", "-")
    return tuple(_WORD.findall(plain)) or (plain,)


def match(gold: Sequence[Mention], predicted: Sequence[Mention], *, exact: bool, typed: bool = True) -> Pairing:
    """As many pairs as can be made, with equal mentions paired first. If any is bare, all are compared by words."""
    if gold == predicted:
        return Pairing(list(zip(gold, predicted)), [], [])
    if not gold or not predicted:
        return Pairing([], [*gold], [*predicted])
    bare = any(mention.is_bare for side in (gold, predicted) for mention in side)
    ours, theirs = _grouped(gold, bare, typed), _grouped(predicted, bare, typed)
    golds, guesses = list(ours.values()), list(theirs.values())
    flow = _Flow([len(group) for group in golds], [len(group) for group in guesses])
    position = {key: g for g, key in enumerate(ours)}
    for p, key in enumerate(theirs):
        if key in position:
            flow.fill(position[key], p)
    if not exact and any(flow.room) and any(flow.supply):
        firsts = [group[0] for group in golds], [group[0] for group in guesses]
        flow.complete((_containing if bare else _overlapping)(*firsts, typed))
    pairs = [
        (golds[g].pop(), guesses[p].pop())
        for g, taken in enumerate(flow.taken)
        for p, n in taken.items()
        for _ in range(n)
    ]
    missed, spurious = ([mention for group in side for mention in group] for side in (golds, guesses))
    return Pairing(pairs, missed, spurious)


def _grouped(mentions: Sequence[Mention], bare: bool, typed: bool) -> dict[Hashable, list[Mention]]:
    """Equal mentions together, so that a name which stands a thousand times costs no more than one."""
    groups: dict[Hashable, list[Mention]] = {}
    for mention in mentions:
        # Without spaces, since tokenised text has some that the original had not.
        place = folded(mention.text).replace(" ", "") if bare else (mention.start, mention.end)
        groups.setdefault((typed and mention.type, place), []).append(mention)
    return groups


def _overlapping(gold: Sequence[Mention], predicted: Sequence[Mention], typed: bool) -> Links:
    sides = gold, predicted
    begun: dict[Hashable, list[int]] = defaultdict(list)
    for start, side, index in sorted((m.start, n, i) for n in (0, 1) for i, m in enumerate(sides[n])):
        kind = typed and sides[side][index].type
        others = begun[kind, 1 - side] = [i for i in begun[kind, 1 - side] if sides[1 - side][i].end > start]
        yield from ((other, index) if side else (index, other) for other in others)
        begun[kind, side].append(index)


def _containing(gold: Sequence[Mention], predicted: Sequence[Mention], typed: bool) -> Links:
    ours, theirs = ([(typed and m.type, words(m.text)) for m in side] for side in (gold, predicted))
    yield from _inside(ours, theirs)
    yield from ((g, p) for p, g in _inside(theirs, ours))


def _inside(parts: Sequence[tuple[Hashable, Words]], wholes: Sequence[tuple[Hashable, Words]]) -> Links:
    """Each part with each whole that holds its words in a row."""
    indexes: dict[tuple[Hashable, Words], list[int]] = defaultdict(list)
    lengths: dict[str, set[int]] = defaultdict(set)
    for index, (kind, part) in enumerate(parts):
        indexes[kind, part].append(index)
        lengths[part[0]].add(len(part))
    for index, (kind, whole) in enumerate(wholes):
        for at, word in enumerate(whole):
            for length in lengths.get(word, ()):
                yield from ((part, index) for part in indexes.get((kind, whole[at : at + length]), ()))


class _Flow:
    """A largest matching between groups. `taken[g][p]` is how many of gold group g are paired with group p."""

    def __init__(self, room: list[int], supply: list[int]) -> None:
        self.room, self.supply = room, supply
        self.taken: list[dict[int, int]] = [{} for _ in room]

    def fill(self, g: int, p: int) -> None:
        if n := min(self.room[g], self.supply[p]):
            self._move(g, p, n)

    def complete(self, links: Links) -> None:
        reach: dict[int, list[int]] = defaultdict(list)
        for g, p in links:
            reach[p].append(g)
            self.fill(g, p)
        # What a failed search has seen stays out of reach of any room, so it is never searched again.
        stuck: set[int] = set()
        for p in list(reach):
            while self.supply[p] and self._reroute(p, reach, stuck):
                pass

    def _reroute(self, start: int, reach: dict[int, list[int]], stuck: set[int]) -> bool:
        """Make one more pair for `start`, by moving others along to gold mentions that are still free."""
        came_by: dict[int, int] = {}
        gives_up: dict[int, int | None] = {start: None}
        queue = deque([start])
        while queue:
            p = queue.popleft()
            for g in reach[p]:
                if g in came_by or g in stuck:
                    continue
                came_by[g] = p
                if self.room[g]:
                    self._shift(g, came_by, gives_up)
                    return True
                holders = [holder for holder, n in self.taken[g].items() if n and holder not in gives_up]
                gives_up.update(dict.fromkeys(holders, g))
                queue.extend(holders)
        stuck.update(came_by)
        return False

    def _shift(self, g: int | None, came_by: dict[int, int], gives_up: dict[int, int | None]) -> None:
        while g is not None:
            self._move(g, p := came_by[g], 1)
            if (g := gives_up[p]) is not None:
                self._move(g, p, -1)

    def _move(self, g: int, p: int, n: int) -> None:
        self.room[g] -= n
        self.supply[p] -= n
        self.taken[g][p] = self.taken[g].get(p, 0) + n
