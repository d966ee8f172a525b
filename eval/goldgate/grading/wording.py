"""Word lists for comparing what two sentences say: synonyms, opposites, and the words of guesses and conclusions."""

from __future__ import annotations

from .lexicon import NEGATORS, spellings, word_set

LIGHT_VERBS = word_set("get gets got take takes took make makes made use uses used using give gives given go goes")
_FILLERS = word_set(
    """yes each every both very just really simply please well however therefore thus while whereas because although
    though approximately roughly around nearly almost usually typically generally currently according based among
    amongst between many much other following able considered defined called known means mean refers like re ll ve fy"""
)
# Words that a right answer may add or leave out freely. Negators are compared apart from the terms.
NO_TERMS = NEGATORS | LIGHT_VERBS | _FILLERS
# Each of these begins a clause.
CLAUSE_WORDS = word_set("and but while whereas because although though however if")
# Every word to the first of its group. Only words that replace each other in most sentences belong here.
SYNONYMS = spellings(
    """increase rise rose risen raise grow grew grown growth improve improvement jump,
    decrease decline drop fall fell fallen reduce reduction shrink shrank worsen deteriorate,
    allow permit permitted, require need must mandatory necessary compulsory, buy bought purchase,
    year annual annually yearly annum, month monthly, week weekly, day daily, hour hourly,
    employee staff worker, pay paid payment, send sent, begin began start, end finish, keep kept retain,
    choose chose chosen select pick, show shown display, cost price fee charge, large big, largest biggest,
    maximum max, minimum min, above over, below under,
    delete erase, receive obtain, help assist, tell told inform notify, sell sold,
    write wrote written, build built, hold held, lose lost, win won, approve approval authorize, manage management"""
)
# Beyond those that a short reference is checked for.
_PAIRS = """approve reject, approve deny, accept reject, pass fail, pass defeat, approve defeat, win lose,
    include exclude, allow prohibit, allow forbid, allow ban, require optional, buy sell, profit loss, gain loss,
    early late, earlier later, first last, long short, longer shorter, large small, larger smaller, largest smallest,
    highest lowest, best worst, better worse, fast slow, faster slower, old new, inside outside, within after,
    always sometimes, permanent temporary, import export, upload download, upgrade downgrade, credit debit,
    gross net, weekday weekend, morning evening, start end, employee employer, domestic international"""
OPPOSITES = [tuple(pair.split()) for pair in _PAIRS.split(",")]
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")

# With a negation and a word of KNOWING after it, one of these opens a caveat: "The handbook does not mention ...".
SPEAKERS = word_set("i context text document documents excerpt information evidence filing source sources handbook")
KNOWING = word_set(
    """information data detail details access know find determine confirm answer mention specify contain include provide
    state"""
)
# A sentence with one of these sets out the question and does not settle it.
SUPPOSING = word_set("whether determine assess evaluate calculate regarding would")
# What follows one of these in a reference is detail that an answer may leave out.
ASIDES = word_set("( because although though which who")
# What follows one of these limits a yes or a no.
CONDITIONS = word_set("if unless but only provided except within until up over under")

# What may stand between the values of a list of guesses, and what shows that they are guesses.
GUESSING = word_set("maybe perhaps possibly could might guess guesses possibilities candidates")
BETWEEN_GUESSES = GUESSING | word_set("or it is be may also even else probably about around in on at the a an")

CONCLUDING = word_set("therefore thus hence so answer result rounded rounding finally")
# A question or a clause with one of these is about a limit, so "under 5" gives the 5 that was asked for.
LIMITING = word_set(
    """limit maximum max minimum min threshold most least range target must should need require required allowed can
    may keep stay"""
)
# Words that deny without a negator.
DENYING = word_set(
    """prohibited forbidden banned barred excluded ineligible unable unavailable unsupported disallowed exempt
    lack lacks impossible unnecessary optional expire expires forfeited"""
)
NEGATIVE_PREFIXES = ("un", "non", "dis", "in")
# What a question asks for, where its words show it.
_MEASURES = word_set("many much long often far old big large fast soon high deep tall quickly")
ASKING_AMOUNT = {f"how {word}" for word in _MEASURES} | word_set(
    """when year date time age number percent percentage amount quantity rate ratio price cost fee salary limit
    maximum minimum average deadline size length port version"""
)
ASKING_LABEL = word_set("version release firmware revision")
ASKING_NAME = word_set("who whom whose where which what")
