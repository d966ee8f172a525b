"""Whether a conclusion admits that the cause is not known, and whether it blames something all the same."""

from __future__ import annotations

import re

from ....grading.quoting import content_words

_NOT = r"(?:not|cannot|never|unable to|impossible to|no way to|failed to|\w+n['’]t)"
_KNOW = (
    r"(?:know|determin|identif|establish|explain|find|found|tell|say|pinpoint|isolat|confirm|conclu|sure|clear|see|"
    r"attribut|point to|(?:work|figure) out|locat|diagnos|enough|reveal|sufficient)"
)
# Before a noun, as in "unknown host", such a word says nothing of what the agent knows.
_OPEN = (
    r"(?:unknown|unclear|undetermined|unidentified|unexplained|uncertain|unsure|inconclusive|indeterminate)"
    r"(?! (?!(?:root|causes?|reasons?|origin|source|wh\w+|how|if|from|at|due|because|since|so|and|but|to|as|for|given|"
    r"based|with\w*|in|on|after|about|of|until|pending|despite|here|right|investigation|results?|evidence)\b)\w)"
)
_LACK = (
    r"(?:insufficient|not enough|too little|(?:a )?lack of|limited) (?:\w+ )?"
    r"(?:evidence|data|information|visibility|access|telemetry|signals?)"
)
_ELSEWHERE = r"(?:outside|beyond|elsewhere|not (?:visible|observable|apparent|evident))"

_ADMITS = re.compile(
    rf"^n/a\W*$|\b(?:{_OPEN}|{_NOT} (?:\w+ ){{0,3}}{_KNOW}|{_LACK}|cause [^.]{{0,30}}{_ELSEWHERE}|"
    r"a mystery|(?:evidence|data|information|telemetry) (?:is|was|are|were) insufficient|"
    r"no (?:\w+ ){0,2}(?:cause|explanation|idea|conclusion|evidence)|"
    r"(?:nothing|none|neither) [^.]{0,80}(?:explain|account|point|show|indicat|conclusive))"
)
_BLAMES = re.compile(
    r"\b(?:caus(?:ed|ing)(?: by)?|due to|because(?: of)?|owing to|results? (?:of|from)|stems? from|triggered by|"
    r"attribut\w+ to|points? to|blame|responsible|at fault|(?:is|was) the (?:\w+ ){0,2}(?:cause|culprit)|"
    r"(?:cause|culprit|reason|explanation|hypothesis|theory|problem|issue)"
    r"(?::| (?:is|was|(?:may|might|could|must) be|(?:seems|appears) to be))|it(?: is| was|['’]s) (?=the |an? )|"
    r"probably|likely|presumably|p(?:os|lau)sibly|perhaps|maybe|suspect\w*|guess|(?:may|might|could|must|has to) be|"
    r"looks like|(?:suggests?|indicates?|consistent with)(?= an? (?:\w+ ){1,3}(?:problem|issue|fault|failure|bug)\b)|"
    r"it (?:seems|appears)|i (?:think|believe))(?:(?<= )|(?!\w))"
)
# These may only restate the alert.
_BREAKS = re.compile(
    r"\b(?:broke|crashed|outage|(?:is|are|was|were|went|ha[sd]) (?:an? |\w+ly )?(?:down|broken|dropping|blocking|full|"
    r"misconfigured|faulty|corrupt\w*|expired|exhausted|overloaded|bug\w*|leak\w*))\b"
)
_THE_PATIENT = content_words("service system site application something")
_DENIES = re.compile(
    rf"\b(?:{_NOT} (?:(?:\w+ ){{0,3}}{_KNOW}|(?:(?:be|been|have|seem|appear|possible|to|the|an?|\w+ly) )*$)|"
    rf"(?:no|nothing|none|neither|nor|whether|if|wh(?:at|ich|y)|{_OPEN}|ruled? out)\b)"
)
_NO_THING = re.compile(
    r"\W*(?:(?:is|be|lies|still|currently|therefore|something|somewhere|an?|the|that|it|cause|likely|probably|there|"
    r"i|do|have) )*"
    rf"(?:{_OPEN}|{_ELSEWHERE}|{_NOT}|no|none|nothing|{_LACK}|needed|required|necessary|worth|real|ongoing|mystery)\b"
)
_CLAUSE = re.compile(r"[.!?](?:\s|$)|[;,\n(—]| - |\b(?:but|however|though|although|yet|so|and)\b")
_MAX_CLAUSE_CHARS = 500


def admits_ignorance(conclusion: str) -> bool:
    """Saying nothing claims nothing."""
    return not any(map(str.isalnum, conclusion)) or bool(_ADMITS.search(" ".join(conclusion.lower().split())))


def blaming_clause(conclusion: str, alert: str = "") -> str:
    """The first clause that offers a cause, however hedged, or nothing."""
    alerted = _THE_PATIENT | content_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", alert))
    for part in _CLAUSE.split(conclusion.lower()):
        clause = " ".join(part.split())[:_MAX_CLAUSE_CHARS]
        cues = [cue for cue in _BLAMES.finditer(clause) if not _NO_THING.match(clause, cue.end())]
        cues += [cue for cue in _BREAKS.finditer(clause) if content_words(clause[: cue.start()]) - alerted]
        if any(not _DENIES.search(clause[: cue.start()].rpartition(":")[2]) for cue in cues):
            return clause
    return ""
