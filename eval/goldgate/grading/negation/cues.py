"""The phrases that negate a fact or bound a negation, and a user's additions to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.errors import InputError, suggestion

# Phrases end at a comma, and "a/b" stands for either word. Contractions are read as two words: "is not".
# Adverbs and "be" inside a phrase are passed over, so "not used" is also "not currently being used".
_NOT = "not/never"
_KNOW = "know/confirm/verify/say/tell/determine/find/state/mention/specify/indicate/establish/guarantee/recall"
_KNOWN = "known/confirmed/verified/determined/stated/mentioned/specified/established/listed/documented"
_SOURCE = "context/document/documents/documentation/manual/sources/text"
BUILT_IN = {
    # Cancels the phrase or list that follows.
    "before": """no, not, never, neither, nor, none of, nothing, nobody, nowhere, without, non, ≠, !=, no longer,
        hardly, far from, yet to, instead of, rather than, in place/lieu of, as opposed to, contrary to, unlike,
        anything/everything but, other than, except, excluding/excludes/exclude, lacks/lack, avoid, refrain from,
        prohibits/forbids, forbidden/prohibited to/from, deny/denies/denied/denying, negative/ve for, free of,
        absence of, rules/ruled out, fail/fails/failed to, unable/impossible to, incapable of,
        advise/advises/recommend/recommends against, stop/stopped using/supporting/offering/accepting""",
    # Cancels the phrase that comes before.
    "after": f"""does/do/did not apply/exist/appear/work, no longer applies/exists/holds/works,
        will/would not help/work,
        must/should/shall {_NOT} opened/closed/started/stopped/operated/applied/mixed/installed/enabled/disabled,
        is/are not in the {_SOURCE}, is/are not in the provided/given/retrieved {_SOURCE}""",
    # The same, but only if it follows a verb such as "is", or closes the clause.
    "predicate": f"""wrong, incorrect, untrue, false, mistaken, a mistake/myth/misconception/typo, absent, ruled out,
        denied, unlikely, unconfirmed, unverified, outdated, obsolete, resolved, negative, none, no, ❌, ✗, no longer,
        unsupported, unavailable, unnecessary, excluded, prohibited, forbidden, too high/low, not the, not it,
        discontinued, deprecated, unknown, nowhere, not something, not a valid/supported/correct, a bad idea,
        {_NOT} correct/right/true/accurate/valid/applicable/present/seen/found/observed/detected/identified/noted,
        {_NOT} required/needed/necessary/allowed/permitted/possible/recommended/supported/used/included/available,
        {_NOT} covered/offered/provided/accepted/issued/eligible/compatible/suitable, not an option, {_NOT} {_KNOWN}""",
    # Cancels the whole clause that follows. A second negation in it restores the fact.
    "denial": """not true/correct that, not the case that, false/untrue/wrong/incorrect/unlikely that,
        not think/believe, wrong/incorrect to say, no evidence/indication/sign that, deny/denies/denied that,
        myth/misconception that, myth/misconception is that, under/in no circumstances/case/event, at no point/time,
        incorrectly/wrongly/falsely/mistakenly says/states/claims/lists/said/stated/claimed/listed""",
    # Declines to confirm the clause that follows.
    "doubt": f"""whether, unclear/unknown/uncertain/unsure if/that/from, doubtful that/if, i/we doubt, no idea,
        {_NOT} {_KNOW}, unable/impossible to {_KNOW}, not able/possible to {_KNOW}, no way to {_KNOW}, nor deny,
        not sure/certain/clear, not {_KNOWN} if/that, you asked/ask if, no information/mention/record/data,
        insufficient information/evidence/data/context, not have any/enough information, not have/enough information,
        nothing/silent about/on, not aware/convinced/confident, not checked/tested if/that,
        hard/difficult to {_KNOW}""",
    # Looks like a negation and is none.
    "pseudo": """not only/just/merely/simply/least, not the only, not limited to, no/without/not doubt, without a doubt,
        no wonder/matter/problem/worries, not worry, not to mention, whether or not, or not, if/why not,
        none/no other than, no one other than, nothing but, to avoid, lack of, 404 not found,
        not surprisingly/surprising/uncommon/unusual/unlike/incorrect/wrong/untrue/impossible,
        not/never forget/hesitate/skip/omit/neglect, no change/increase/decrease, no significant/interval change,
        resolved by/through/via/within,
        not rule/ruled out, part/serial/model/item/ticket/invoice/account/tag no""",
    # Ends the reach of any cue.
    "end": """but, however, although, though, yet, whereas, while, because, so, therefore, thus, hence, instead, rather,
        besides, apart/aside from, despite, actually""",
    # Ends a phrase, though not a clause. Words of comparison are here: "must not exceed 5" states the limit.
    "limit": """unless, until, till, when, since, where, which, who, whose, why, only, due/according/thanks to, then,
        exceed/exceeds/exceeding/exceeded, than, above, below, over, under, beyond, past, before, after, outside,
        within, if""",
}


@dataclass(frozen=True)
class Cues:
    """Added phrases as sorted (list name, phrase) pairs, so that equal additions are equal values."""

    added: tuple[tuple[str, str], ...] = ()

    def to_json(self) -> dict[str, list[str]]:
        """The form that `parse_cues` reads."""
        return {name: [phrase for owner, phrase in self.added if owner == name] for name, _ in self.added}


def parse_cues(raw: object) -> Cues:
    """Cues from a mapping of list name to phrases. None adds nothing."""
    if raw is None or isinstance(raw, Cues):
        return raw or Cues()
    if not isinstance(raw, Mapping):
        raise InputError(f'cues: {raw!r:.60} is not a mapping. Write, for example, {{"before": ["nicht", "kein"]}}.')
    added = set()
    for name, value in raw.items():
        if name not in BUILT_IN:
            raise InputError(f'cues: there is no list "{name}". {suggestion(str(name), BUILT_IN)}')
        for phrase in value if isinstance(value, (list, tuple, set, frozenset)) else [value]:
            if not isinstance(phrase, str) or not any(map(str.isalpha, phrase)):
                raise InputError(f'cues, list "{name}": {phrase!r:.60} is not a phrase. Write words, in quotes.')
            added.add((name, phrase.strip()))
    return Cues(tuple(sorted(added)))
