"""Word lists for reading English text: numbers, units, months, plurals and the small words of grammar."""

from __future__ import annotations

from fractions import Fraction


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * place for place, word in enumerate(words.split())}


def spellings(table: str) -> dict[str, str]:
    """Every spelling to the first of its group. Groups end at a comma."""
    return {word: group.split()[0] for group in table.split(",") for word in group.split()}


CARDINALS = {
    **_numbered("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen", 0),
    **_numbered("fifteen sixteen seventeen eighteen nineteen", 15),
    **_numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
}
ORDINALS = {
    **_numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth", 1),
    **_numbered("fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth", 14),
    **_numbered("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth", 20, 10),
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
MONEY_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "fifth": 5, "fifths": 5, "tenth": 10}
SIGNS = word_set("minus negative")
HAN_DIGITS = {**_numbered("零 一 二 三 四 五 六 七 八 九", 0), "〇": 0, "两": 2}
HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
ROMAN = _numbered("I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX XXI XXII XXIII", 1)

MONTHS = spellings(
    """january jan, february feb, march mar, april apr, may, june jun, july jul, august aug, september sep sept,
    october oct, november nov, december dec"""
)
MONTH_NAMES = tuple(dict.fromkeys(MONTHS.values()))

CURRENCIES = spellings("dollar $ usd, euro € eur, pound £ gbp, yen ¥ jpy, rupee ₹ inr, franc chf")
# Read as units only after a number. A spelling with a capital matches in that case alone, and is tried first.
UNITS = {
    **CURRENCIES,
    **spellings(
        """percent % pct percentage, cent ¢, penny pence, degree ° deg, celsius centigrade ℃, fahrenheit ℉, kelvin K,
        meter m, kilometer km, centimeter cm, millimeter mm, micrometer μm um micron, nanometer nm,
        inch in, foot ft, yard yd, mile mi, hectare ha, acre,
        gram g gramme, kilogram kg kilo, milligram mg, microgram μg ug mcg, tonne t, ton, pound lb lbs, ounce oz,
        liter l, milliliter ml, gallon gal,
        second s sec secs, millisecond ms msec, microsecond μs, nanosecond ns, minute min mins, hour h hr hrs,
        day, week wk wks, month mo, year yr yrs,
        bar, barg, bara, millibar mbar, psi, psig, pascal pa, kilopascal kpa, megapascal mpa, millipascal mPa,
        atmosphere atm, newton N, kilonewton kn, newtonmeter Nm, joule J, kilojoule kj, calorie cal, kilocalorie kcal,
        watt w, kilowatt kw, megawatt mw, milliwatt mW, gigawatt gw, horsepower hp, kilowatthour kwh,
        volt v, kilovolt kv, millivolt mv, megavolt MV, ampere amp A, milliampere milliamp ma, ohm ω,
        hertz hz, kilohertz khz, megahertz mhz, millihertz mHz, gigahertz ghz, decibel db, revolution rev r, ppm,
        bit, byte, kilobyte kb, megabyte mb, gigabyte gb, terabyte tb,
        kilobit Kb kbit, megabit Mb mbit, gigabit Gb gbit"""
    ),
}
# One word for several.
COMPOUND_UNITS = {
    "mph": "mile per hour",
    "kph": "kilometer per hour",
    "kmh": "kilometer per hour",
    "rpm": "revolution per minute",
    "mbps": "megabit per second",
    "gbps": "gigabit per second",
    "vac": "volt ac",
    "vdc": "volt dc",
}
# Units that convert exactly, in the base unit of their dimension. A month is no fixed number of days.
_SIZES = {
    "time": """nanosecond 1e-9, microsecond 1e-6, millisecond 1e-3, second 1, minute 60, hour 3600, day 86400,
        week 604800""",
    "months": "month 1, year 12",
    "length": """nanometer 1e-9, micrometer 1e-6, millimeter 1e-3, centimeter 1e-2, meter 1, kilometer 1e3,
        inch 0.0254, foot 0.3048, yard 0.9144, mile 1609.344""",
    "mass": "microgram 1e-6, milligram 1e-3, gram 1, kilogram 1e3, tonne 1e6, ounce 28.349523125, pound 453.59237",
    "pressure": "pascal 1, millibar 100, kilopascal 1e3, bar 1e5, megapascal 1e6, atmosphere 101325",
    "dollar": "cent 0.01, dollar 1",
    "sterling": "penny 0.01, sterling 1",
}
SIZES = {
    unit: (dimension, Fraction(size))
    for dimension, sizes in _SIZES.items()
    for unit, size in (entry.split() for entry in sizes.split(","))
}
MONEY = {*CURRENCIES.values(), "sterling"} - {"pound"}
# A price per mile still states its amount, as a speed does not state a distance.
PRICES = {*CURRENCIES.values(), "cent", "penny"}
# Words between a number and its unit that leave the unit what it is.
WORKING = word_set("business working work banking trading school")
UNIT_QUALIFIERS = WORKING | word_set(
    """calendar consecutive continuous straight full whole complete clear total additional extra more further
    paid unpaid annual vacation holiday leave sick personal pto rest training billable us"""
)
RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
# Before "a year", these make it a rate or a part.
FREQUENCIES = word_set("once twice times half quarter per hours days weeks months")
# Beside a number, these may stand for its minus sign.
FALLS = word_set(
    """decrease decreased decline declined drop dropped fall fell down reduction reduced loss lost deficit outflow
    negative"""
)
# "10 GB a month" still states 10 GB, whereas 5 km/h does not state 5 km.
PERIODS = word_set("day week month year")
TEMPERATURES = {"c": "celsius", "f": "fahrenheit", "k": "kelvin"}
POWERS = {"square": "2", "sq": "2", "cubic": "3"}

LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
SAME_WORDS = spellings(
    """and &, not ≠ !=, ≤ <=, ≥ >=, man men, woman women, child children, person people, foot feet, tooth teeth,
    mouse mice, goose geese, leaf leaves, half halves, knife knives, wife wives, wolf wolves, shelf shelves,
    index indices indexes, matrix matrices, analysis analyses, axis axes, criterion criteria, bacterium bacteria,
    phenomenon phenomena, fungus fungi, nucleus nuclei, radius radii, bias biases, alias aliases, lens lenses,
    menu menus, news, gray grey, aluminum aluminium, sulfur sulphur, license licence licences, defense defence,
    junior jr jnr, senior sr snr"""
)
# What an irregular contraction has lost of its verb: ca[n], w[ill], sha[ll].
CONTRACTED = {"ca": "n", "wo": "ill", "sha": "ll"}
ABBREVIATIONS = word_set("mr mrs ms dr st mt prof jr sr vs approx ca fig vol inc ltd") | MONTHS.keys() - set(
    MONTH_NAMES
)
# A number after one of these is a label, in which 3.10 is not 3.1.
LABELS = word_set("v version release section chapter clause paragraph figure table step rev revision firmware")

ARTICLES = word_set("a an the")
AUXILIARIES = word_set("is are was were am has have had do does did can could will would shall should may might must")
PRONOUNS = word_set("i you he she it we they there")
PREPOSITIONS = word_set("of in on at to for from by with as into onto upon about through via per")
FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | PRONOUNS
    | PREPOSITIONS
    | word_set(
        """and or but be been being this that these those his her its their my your our him them us me who whom whose
        which what when where why how any some such so if than then also s"""
    )
)
NEGATORS = word_set("no not never non without neither nor none")
DETERMINERS = word_set("no the this that which any some each every another")
PREFIXES = word_set("un de anti counter")

# What bounds a negation. ADVERBS are those that do not end in -ly.
ADVERBS = word_set("be been being yet even ever always now also still quite so")
FALSE_LY = word_set("only apply supply reply imply comply rely fly family assembly anomaly")
COPULAS = word_set("is are was were am be been")
BOUNDS = word_set("exceed exceeds exceeding exceeded above below over under beyond past outside within")
EXCEPTIONS = word_set("without except other anything")
SUBORDINATORS = word_set("if when once unless because since although while with without instead rather unlike except")
# Verbs that open an instruction, and verbs that are seldom nouns.
COMMANDS = word_set(
    """use open close check call contact click select choose try set turn switch press restart reboot reset run go see
    ask email send enter add remove replace install update upgrade wait start stop keep make follow visit read submit
    apply leave take put shut isolate inspect notify please"""
)
VERBS = word_set(
    "get gets need needs require requires incur incurs receive receives pay pays become becomes lose loses"
)
# "No fee for 30 days" denies the fee alone.
COSTS = word_set("charge cost fee penalty obligation")
# A negation that reaches one of these declines to confirm what follows: "none of the documents say that ...".
REPORTING = word_set(
    """say says saying said state states stating stated indicate indicates indicating suggest suggests suggesting
    confirm confirms confirming confirmed show shows showing mention mentions mentioning specify specifies mean means
    imply implies appear appears seem seems prove proves claim claims"""
)
# A question and its answer may use any two of these for one idea: "What is excluded?" "We do not cover floods."
OFFERING = word_set(
    """include cover support offer provide allow permit accept available eligible have has come comes
    unsupported unavailable exclude except lack other"""
)
FORBIDDING = word_set("avoid refrain prohibit prohibited prohibits forbid forbids forbidden")
# After "no", these begin a refusal and not a reply.
SOURCES = word_set("idea one information data context document source result answer mention record relevant")
# After one of these, "from 18 bar" gives a former value. A question with a word of PAST may ask for just that.
CHANGES = word_set(
    "lowered raised reduced increased decreased changed cut dropped fell rose revised updated extended shortened moved"
)
PAST = CHANGES | word_set(
    """was were did had used from before earlier prior old previous previously former formerly original originally
    initial start starting change supersede superseded replace replaced withdrawn"""
)
RETRACTIONS = word_set("actually sorry correction wait oops")

# What a reference answer may lose, and what it may not.
QUALIFIERS = word_set(
    """sir dame lord lady mr mrs ms dr doctor professor president king queen prince princess pope saint st captain judge
    general usually typically mainly mostly about approximately around roughly nearly just located called named
    termed known include includes including"""
)
SYNONYMS = spellings("below beneath under underneath, 0 none nil, mount mt, saint st, avenue ave, yes true, no false")
DIRECTED = word_set("to into than before after then over")
# Before a name, these make it another name.
RENAMING = word_set("north south east west new vice")
KINDS = word_set(
    """river lake sea ocean mount mountain island bay city town county state province region valley desert street
    university college school company party team club band empire kingdom republic war battle act language family
    station airport stadium park bridge church people system period acid"""
)
_PAIRS = """open close, open shut, on off, up down, high low, higher lower, upper lower, hot cold, start stop,
    increase decrease, increase reduce, raise lower, enable disable, allow deny, add remove, inlet outlet, input output,
    maximum minimum, most least, more less, above below, before after, left right, north south, east west,
    full partial, positive negative, internal external, manual automatic, public private, upstream downstream"""
OPPOSITES = [tuple(pair.split()) for pair in _PAIRS.split(",")]
NEGATIVE_PREFIXES = ("un", "non", "dis", "de")
ESSENTIALS = (
    NEGATORS | {word for pair in OPPOSITES for word in pair} | word_set("new anti vice under beneath < > ≤ ≥ bc bce")
)
