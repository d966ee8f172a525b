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
# A right answer may leave these out, as "you" stands for "customers". Another word in their place still counts.
IMPLIED = word_set(
    """customer customers employee employees staff user users company team page tab menu button file option state
    include includes including otherwise all click select choose press open navigate"""
)
# Before a number, each of these phrases says the same as the word that it is listed under.
_BOUNDS = {
    "maximum": "at most, up to, within, no more than, no longer than, capped at",
    "minimum": "at least, no less than, no fewer than",
    "above": "more than, greater than, in excess of, exceeding, exceeds",
    "below": "less than, fewer than",
    "later": "after",
}
BOUNDS = {tuple(phrase.split()): word for word, phrases in _BOUNDS.items() for phrase in phrases.split(",")}
DENIED_BOUNDS = (("above", "maximum"), ("exceed", "maximum"), ("below", "minimum"))
# Each of these begins a clause.
CLAUSE_WORDS = word_set("and but while whereas because although though however if")
# Every word to the first of its group. Only words that replace each other in most sentences belong here.
SYNONYMS = spellings(
    """increase rise rose risen raise grow grew grown growth improve improvement jump,
    decrease decline drop fall fell fallen reduce reduction shrink shrank worsen deteriorate,
    allow permit permitted, require need must mandatory necessary compulsory, buy bought purchase,
    year annual annually yearly annum, month monthly, week weekly, day daily, hour hourly,
    employee staff worker, pay paid payment, send sent forward, begin began start, end finish terminate,
    keep kept retain, choose chose chosen select pick click tap press hit, show shown display, cost price fee charge,
    large big, largest biggest, maximum max, minimum min, above over beyond, below under,
    delete erase remove, receive obtain, help assist, tell told inform notify, sell sold,
    write wrote written, build built, hold held, lose lost, win won, approve approval authorize, manage management,
    last final, agreement contract, fridge refrigerator, salary wage, id identification, car vehicle,
    doctor physician, error fault, fix repair, change modify edit update, previous prior preceding, page tab screen,
    team department, turn switch toggle, call phone, app application,
    monday mon, tuesday tue tues, wednesday wed, thursday thu thur thurs, friday fri"""
)
# Beyond those that a short reference is checked for.
_PAIRS = """approve reject, approve deny, accept reject, pass fail, pass defeat, approve defeat, win lose,
    include exclude, allow prohibit, allow forbid, allow ban, require optional, buy sell, profit loss, gain loss,
    early late, earlier later, first last, long short, longer shorter, large small, larger smaller, largest smallest,
    highest lowest, best worst, better worse, fast slow, faster slower, old new, inside outside, within after,
    maximum later, always sometimes, permanent temporary, import export, upload download, upgrade downgrade,
    credit debit, gross net, either only, weekday weekend, morning evening,
    start end, employee employer, domestic international"""
OPPOSITES = [tuple(pair.split()) for pair in _PAIRS.split(",")]
SWITCHING = word_set("turn turned switch switched toggle")
MULTIPLES = word_set("twice double triple")
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")

# A sentence with one of these sets out the question and does not settle it.
SUPPOSING = word_set("whether determine assess evaluate calculate regarding would")
# What follows one of these in a reference is detail that an answer may leave out.
ASIDES = word_set("( because although though which who")
# What follows one of these limits a yes or a no. So does a bound on a number, such as "under $50".
CONDITIONS = word_set("if unless but only provided except within until")
LIMITS = word_set("up over under")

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
    maximum minimum average deadline size length port version period duration dose dosage hours temperature pressure
    timeout threshold allowance budget deductible revenue"""
)
ASKING_LABEL = word_set("version release firmware revision")
ASKING_NAME = word_set("who whom whose where which what")
