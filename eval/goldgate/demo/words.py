"""The English word lists and cues that the demo reads text with."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about all also an and any anything are as at be been being but by can could did do does each everything for from
    get go goes had happen happened happens has have he her his how i if in into is it its list me must my of on or our
    s shall she should so some tell than that the their them then there these they this those to us was we were what
    when where which who whom whose why will with would you your
    current currently last latest long many much now often soon
""")

SUFFIXES = _words("ations ation ating ated ates ate ions ion ies ied ing ed es s e y")

IRREGULAR_FORMS = {
    "began": "begin",
    "broke": "break",
    "broken": "break",
    "built": "build",
    "came": "come",
    "fell": "fall",
    "found": "find",
    "gave": "give",
    "held": "hold",
    "kept": "keep",
    "led": "lead",
    "lost": "lose",
    "made": "make",
    "ran": "run",
    "sold": "sell",
    "took": "take",
    "wrote": "write",
    "written": "write",
}

_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_NUMBER = r"(?<![\w-])-?\d|(?i:\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand)\b)"
_PERIOD = r"(?i:\b(?:second|minute|hour|day|week|month|year|centur))"

ASKS_YES_OR_NO = r"^(?:is|are|was|were|do|does|did|has|have|can)\b"

# A cue in a question, and what a sentence that answers it is likely to hold. The first to match applies.
ANSWER_SHAPES = (
    (r"\bhow often\b", r"(?i)\b(?:every|each|once|twice|hourly|daily|weekly|monthly|yearly|annually)\b"),
    (rf"{ASKS_YES_OR_NO}.* \d", _NUMBER),
    (r"\bhow soon\b", _PERIOD),
    (r"\bhow (?:many|much|long|far|high|old)\b", _NUMBER),
    (r"^when\b|\b(?:what|which) (?:year|date)\b", rf"\b(?:{_MONTH}|\d{{4}})\b|{_PERIOD}|\b(?:when|before|after)\b"),
)

ASKS_FOR_LIST = r"^(?:list|name all)\b|^which (?:\w+ )?\w+[^s\W]s\b"
ASKS_THE_SAME = r"(?:and|what about|how about)\b"
POINTS_BACK = r"\b(?:its?|that one)\b"
ASKS_FOR_WORK = r"^\s*(?:please )?(?:raise|open|create)\b.{0,40}\bwork orders?\b"
IS_URGENT = r"(?<!not )\b(?:urgent(?:ly)?|at once|emergency)\b"
LEANS_ON_TITLE = r"(?:It|Its|They|Their)\b"
INTRODUCES_ALIAS = r"\b(?:known as|also called|nicknamed) (?:the )?([\w ]+)"
RETIRES_DOCUMENT = r"\bsupersedes (\w[\w-]*)"
