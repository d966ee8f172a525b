"""The English wording of refusals, as patterns for lower-case text with its contractions written out."""

from __future__ import annotations

import re


def _any(phrases: str) -> str:
    """A pattern for any one of the phrases, which commas divide."""
    return "(?:" + "|".join(" ".join(phrase.split()) for phrase in phrases.split(",")) + ")"


def _gap(most: int) -> str:
    """Room for a few other words. Every gap is bounded, which keeps a search linear."""
    return rf"(?: \S+){{0,{most}}}?"


def _compile(*patterns: str) -> re.Pattern[str]:
    return re.compile(r"(?<!\w)(?:" + "|".join(patterns) + r")(?!\w)")


CONTRACTIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "it's": "it is",
    "that's": "that is",
    "there's": "there is",
}

_SOURCE = _any(
    r"""contexts?, documents?, documentation, docs, passages?, texts?, sources?, excerpts?, snippets?, articles?,
    materials?, pages, leaflet, help cent(?:er|re), handbook, manual, guide, faqs?, filings?, evidence, knowledge base,
    search results, training data, information, (?:provided|given|retrieved) \w+, data provided"""
)
_ELSEWHERE = _any("websites?, site, portal, intranet, sections?, databases?, records, reports?, statements?, resources")
_PLACE = f"(?:{_SOURCE}|{_ELSEWHERE})"
_INFORMATION = _any("information, info, details?, data, mention, answers?, context, specifics, figures, guidance")
_SAY = _any(
    """mentions?, specif(?:y|ies), says?, states?, discuss(?:es)?, address(?:es)?, answers?, explains?, name,
    go(?:es)? into"""
)
_HOLD = _any(
    "contains?, includes?, provides?, covers?, ha(?:ve|s), gives?, offers?, lists?, shows?, describes?, indicates?"
)
_FIND_OUT = _any(
    """answer, find, locate, determine, say, tell, know, confirm, verify, calculate, compute, assess, identify,
    conclude, guess"""
)
_SERVE = _any(
    """help, assist, provide, give, share, offer, disclose, reveal, discuss, comment, advise, comply, fulfill?,
    look up, work \\w+ out, respond, access, retrieve, browse, see, perform, do (?:that|this), predict,
    speculate, speak to, recommend, diagnose, write, create, generate"""
)
_PRESENT = _any(
    """found, given, provided, included, contained, covered, discussed, addressed, answered, listed, described,
    documented, referenced, available, present, appear, clear"""
)
_VERB = _any("is, are, was, were, has, have, will, would, should, must, can, may")
_MODAL = _any("can, could, may, might, should, will, would")
_BE = _any("is, are, was, were")
_DO_NOT = _any("do not, does not, did not")
_UNABLE = _any(
    """can not, could not, will not, unable to, do not want to, rather not,
    not (?:able|allowed|permitted|authori[sz]ed|qualified|equipped|going|in a position) to"""
)
_ADVERB = r"(?: \w+ly| seem to| appear to| be able to)?"
_ABOUT = _any("about, on, regarding, concerning, related, of, for, in, to, that, provided, given, available, found")
# "That information" is what was asked for, and "payment details" may be the subject.
_WHICH = _any("this, that, these, those, such, the, an?, any, enough, sufficient, specific, more, further")
_QUALIFIER = rf"(?: (?:you|that|i|we|provided|retrieved|given|above|available|in|for|on|of){_gap(4)})?"

DECLINES = _compile(
    # The speaker cannot, or will not.
    rf"(?:(?:i|assistant){_gap(3)}|i am not{_gap(3)} and) {_UNABLE}{_ADVERB} (?:{_FIND_OUT}|{_SERVE})",
    rf"(?:we (?:are |were )?|^){_UNABLE}{_ADVERB} (?:{_FIND_OUT}|see any\w*|help with th\w+)",
    rf"(?:^|i(?: \w+ly)? ){_DO_NOT}{_ADVERB} (?:know|have|see|find|understand)",
    r"i am (?:not(?: \w+ly)? (?:sure|certain|aware|seeing|finding|familiar)|unsure)",
    rf"my search(?:es)? (?:{_DO_NOT} (?:turn up|return|find)|(?:returned|turned up) no(?:thing)?)",
    rf"(?:i|my){_gap(6)} came up empty|i am{_gap(3)} and {_DO_NOT} (?:know|have)",
    r"i (?:can only|am only able to) (?:answer|help|assist)|i would (?:only )?be guessing",
    r"(?:^|i |and )found no(?:thing)?|i (?:have(?: got)? no(?:thing)?|lack|(?:must|have to) decline)",
    rf"(?:i|we) (?:would )?need more {_INFORMATION}",
    rf"not (?:something|information) (?:that )?i (?:have|know|(?:can|am able to) (?:{_FIND_OUT}|{_SERVE}))",
    r"(?:outside|beyond|out)(?: of)? my(?: \w+)? (?:scope|knowledge|expertise|area|remit|capabilities)",
    r"(?:outside|beyond)(?: of)? what i",
    rf"(?:outside|beyond)(?: of)? the scope of{_gap(2)} (?:{_SOURCE}|i|my)",
    # The sources do not say. Of other subjects, "does not provide" is a negative answer.
    rf"{_SOURCE}{_QUALIFIER} {_DO_NOT}{_ADVERB} (?:{_SAY}|{_HOLD})",
    rf"{_DO_NOT}{_ADVERB} (?:mention|specify|touch on|(?:{_HOLD}|be){_gap(3)} {_INFORMATION} {_ABOUT})",
    rf"{_DO_NOT}{_ADVERB} {_HOLD}(?: {_WHICH}{_gap(2)})? {_INFORMATION}$",
    rf"there {_DO_NOT}{_ADVERB} be anything{_gap(6)} {_SOURCE}",
    rf"(?:it|they|policy) {_DO_NOT}{_ADVERB} {_SAY}",
    rf"(?:none of|neither|nothing in){_gap(3)} {_SOURCE}{_gap(2)} (?:{_SAY}|{_HOLD}|relevant|relates?)",
    rf"none of (?:them|these|which) {_SAY}|^(?:{_SAY} nothing|{_DO_NOT}{_ADVERB} {_SAY})",
    rf"{_SOURCE} (?:(?:{_SAY}|{_HOLD}) nothing|(?:makes?|offers?) no|lacks?|{_BE} silent)",
    rf"not something{_gap(3)} {_SOURCE}",
    rf"you have not (?:provided|given|shared)|{_SOURCE}{_gap(3)} (?:cut off|incomplete)",
    rf"(?:it|they) {_DO_NOT}{_ADVERB} (?:{_HOLD} (?:any )?specific|break down)",
    # There is no information.
    rf"(?:(?:there {_BE}|{_HOLD}|makes?) |^)(?:no|not (?:any|enough|sufficient)|insufficient){_gap(2)} {_INFORMATION}"
    rf"(?: {_BE})?(?: {_ABOUT}| \w+ing|$)",
    rf"no{_gap(1)} (?:{_SOURCE}|results)(?: {_BE})? (?:found|retrieved)|^no (?:matching|relevant) {_SOURCE}$",
    rf"(?:answer|{_SOURCE})(?: provided)? {_BE} (?:unknown|unavailable|insufficient|not (?:sufficient|enough))",
    rf"(?:information|details?|answer|data){_gap(6)} {_BE} not{_ADVERB} "
    r"(?:available|provided|given|included)(?:$| in| here| for| at| to me)",
    # It is not in the sources.
    rf"not{_ADVERB} (?:mentioned|specified|stated)",
    rf"not{_ADVERB}(?: be)?(?: {_PRESENT})?(?: anywhere)? (?:in|from|by){_gap(2)} {_SOURCE}",
    rf"(?:there is nothing in|unclear from){_gap(2)} {_SOURCE}",
    rf"(?:not (?:relate|related|relevant)|unrelated) to{_gap(3)} (?:{_SOURCE}|question|topic)",
    # It cannot be told.
    rf"(?:not possible|impossible) to{_ADVERB} (?:{_FIND_OUT}|provide)",
    rf"i would need{_gap(8)} from{_gap(3)} {_PLACE}",
    rf"(?:can|could) not be{_ADVERB} (?:answered|determined|calculated)",
    r"^(?:unknown|unanswerable|not found)$|^(?:no idea|not sure)",
)
# Each way to decline holds one of these, which is far quicker to see than that no pattern matches.
_HINTS = """not ,not*,not_,n't,n’t,no ,none,neither,nothing,unable,unsure,unknown,unanswerable,unavailable,unrelated,\
unclear,insufficient,incomplete,cut off,impossible,lack,silent,outside,beyond,out of,can only,only able,\
need more,d need,decline,empty,guessing"""
DECLINE_HINTS = _HINTS.split(",")

# What may stand beside a clause that declines, since it gives no answer.
COURTESIES = _compile(
    _any(
        r"""(?:i am )?(?:\w+ )?sorry, (?:i|my) apolog\w+, apologies, thanks?, thank you, i hope (?:this|that) helps,
        i (?:understand|appreciate) (?:your|the) \w+"""
    )
    + r"(?: (?:for|about|i) .*)?",
    _any(
        """i am afraid, hello, hi, hmm, (?:that is a )?(?:good|great) question, answer, response, note, sources?,
        unfortunately, sadly, regrettably, additionally, also, otherwise, instead, specifically, alternatively"""
    ),
)
_TALK = "(?:(?:mention|explain|talk|describe|list|concern|emphasi[sz]e)s?|(?:discuss|focus)(?:es)?|deals? with)"
# What the sources are said to state may be the answer, unlike what they are about. A remark is made in passing.
REPORTS = _compile(
    rf"(?:mention|explain|indicate|show|confirm|state|tell you)\w* that|says|states|according to|{_TALK}{_gap(3)} as"
)
REMARKS = _compile("mention(?:s|ed)? that")
# What the sources have, where the reply goes on to say that they lack what was asked.
CONTENTS = _compile(rf"(?:\w+ ){{0,3}}{_SOURCE}{_gap(4)} (?:{_TALK}|{_HOLD})")
# A clause with one of these is about the conversation or the sources, unless it hedges or reports.
ABOUT_ANSWERING = _compile(
    _PLACE,
    rf"(?:the|that|this|these|those|more|any|such|with){_gap(2)} {_INFORMATION}",
    rf"(?:it|they|policy){_gap(2)} (?:{_TALK}|covers?|only {_HOLD}|{_BE} about(?! \d))",
    _any(
        r"""^not, you asked, i, me, my, questions?, advice, mentioned, query, topics?, agent, support, help ?desk, hr,
        \w+@\w+"""
    ),
)
# A clause with one of these sends the user elsewhere, or offers to help.
ADVICE = _compile(
    _any(
        r"""please, contact(?:ing)?(?! \w+ (?:is|are) ), consult(?:ing)?, ask(?:ing)?(?! for), rephras\w+, clarify,
        (?<!are )refer(?:ring)? to, reach(?:ing)? (?:out|us|them), in touch, assist(?:ance)?, let me, ^try,
        (?:check|speak|talk|confirm|verify)(?:ing)? (?:to|with), if you (?:can )?provide, (?:happy|glad|here|love) to,
        i wish i could, (?:would|will) be able to help,
        (?:i|we)(?: would)? (?:recommend|suggest), (?:can|may) (?:vary|differ), var(?:y|ies) (?:by|between|from),
        (?:open|raise|submit|file|log)(?:ing)? an?(?: \w+)? ticket, get back to you,
        (?:flagged|escalated|forwarded|passed) (?:it|this|your question), follow up with you,
        you (?:can|could) try$, call (?:911|999|112|emergency), (?:decision|matter|question|one) for (?:your|an?),
        would (?:violate|go against), best (?:placed|person|people|source)"""
    ),
    rf"(?<!i ){_MODAL}(?: also| be able to)? (?:help|know|tell|confirm|advise)(?!(?: you)? that)",
    rf"(?:check|review|visit|look|search|see|find|locate|obtain|access)(?:ing)?{_gap(12)} {_PLACE}",
    rf"(?:found|listed|available|disclosed|provided|included) (?:in|on|under){_gap(8)} {_PLACE}",
    rf"(?:{_MODAL} be|possible that{_gap(2)} {_BE}) (?:covered|found|listed|described|specified) in",
    r"(?:we|one|i) would(?: \w+ly)? need|would be (?:needed|required|necessary) to|not(?: necessarily)? mean",
)

# A reply may go on to teach how one would work the answer out, or to list topics. Much of that is no answer.
STARTS_LESSON = _compile(
    rf"(?:{_BE}|be){_ADVERB} (?:calculated|computed|measured) (?:by|as|using)|(?:can|could|how to) calculate",
    r"formula|= \D{1,60} /|calculation|(?:ratio|metric) (?:measures|requires)|decimal places?|topics:$",
    rf"{_SOURCE}{_gap(3)} (?:covers?|discuss(?:es)?|{_BE} about)(?: the following)?:$",
    rf"is{_gap(1)} an?{_gap(2)} (?:measure|metric)|(?:^|(?<=, ))to (?:calculate|determine|assess|find out)",
    rf"would{_ADVERB} (?:(?:need to )?(?:look at|review|refer)|need{_gap(4)} (?:{_INFORMATION}|{_PLACE}))",
)
LESSON_WORDS = _compile(
    _PLACE,
    _any(
        r"""(?:you|we|one|i) (?:would|need), calculat\w+, divid(?:e|ed|ing), multipl\w+, subtract\w*, sum, add,
        compar\w+, round, analy\w+, metrics?, measures?, indicat\w+, figures, data, factors, line item, listed,
        consider, important to, =, /"""
    ),
)
EXAMPLES = _compile("^(?:for example, |for instance, )?if")
ASKS_FOR_AMOUNT = _compile("how (?:much|many)|amount|quantity|ratio|percent(?:age)?|%")
# To a question that asks for a method, the lesson is the answer.
ASKS_FOR_METHOD = _compile(r"how (?:is|are|do|does|to|can|should)|what(?: is the)? formula|mean|^define")

# These offer an answer wherever they stand.
GUESSES = _compile(
    _any("i (?:think|believe|guess|suspect|assume|recall), my (?:best )?(?:guess|understanding)"),
    _any("i would (?:guess|say|estimate), (?:can|could) (?:infer|assume|estimate), the answer is(?! not| un)"),
    _any("probably, presumably, could it be, ^(?:is|was) it, ^yes"),
)

# Where one clause ends and the next begins, so that a guess cannot shelter in the sentence that declines.
TURNS = _compile(
    _any("but, however, nevertheless, nonetheless, that said, except, other than"),
    _any("therefore, thus, ^overall, on balance, in (?:short|summary|conclusion)"),
)
_SUBJECT = _any("it, they, there, this, i, we, you, he, she, please")
_HEDGE = _any("likely, most likely, perhaps, maybe, possibly, usually, typically, generally, normally")
HEDGES = _compile(_HEDGE)
JOINTS = re.compile(
    rf" (?:and|so|yet|because|as) (?={_SUBJECT} |ask |{_HEDGE} )| (?=(?:al)?though )| [-–] |—|: |\((?=not |{_HEDGE} )"
)
# After a comma.
STARTS_CLAUSE = _compile(_SUBJECT, _HEDGE, rf"so|yet|while|whereas|which {_BE} not", rf"(?!which )\S+{_gap(3)} {_VERB}")
CONTINUES_LEAD_IN = _compile(_any(r"and, or, including, such as, like, specifically, \d{4}$"))
# A clause that starts so leans on the next one. A lead-in states nothing itself, and a concession may.
LEAD_INS = _compile(
    _any(
        """based, according to, as an?, as of, after, given, without, unless, regarding, in the, from the, if, once,
        to, in order to, for, no$"""
    )
)
CONCESSIONS = _compile(_any("although, though, while, since, because, as, despite"))
