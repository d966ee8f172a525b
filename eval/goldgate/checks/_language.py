"""Tells whether a text is in a language. Where it cannot tell, it says so."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections import Counter

from ._language_words import LANGUAGES, Language

LEAST_WORDS = 6
# Another language needs so many of its small words, and this many times as many as the wanted one has.
_LEAST_HITS, _LEAD = 2, 2
# Names and terms in Latin letters are at home in any language, so a small share in its own script is enough.
_OWN_SCRIPT = 0.25
# Code, addresses and quotations may be in any language.
_NO_PROSE = re.compile(r"```.*?```|`[^`\n]*`|(?<!\S)\S{0,200}[/@_]\S*|[\"“«„][^\"“”«»\n]{1,500}[\"”»“]", re.DOTALL)
# Chinese, Japanese and Thai have no spaces, so their letters count for words: one each, and four in Thai.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[\u0e00-\u0e7f]{{1,4}}|[^\s{_UNSPACED}\u0e00-\u0e7f]+")
_LETTERS = re.compile(r"[^\W\d_]+")


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if any(map(str.isalnum, word))]


def read_language(raw: object) -> str:
    """Its code, from a code such as de or pt-BR, or from its name. YAML reads Norwegian's as false."""
    given = "no" if raw is False else re.split("[-_]", str(raw).strip().lower())[0]
    for code, language in LANGUAGES.items():
        if given in (code, language.name.lower()):
            return code
    raise ValueError(f"Choose from: {', '.join(sorted(LANGUAGES))}.")


def language_of(text: str, wanted: Language) -> str | None:
    """The name of the `wanted` one if the text may be in it, or else of another; None if it cannot be told."""
    prose = unicodedata.normalize("NFC", _NO_PROSE.sub(" ", text))
    firsts = [letters[0][0] for word in _WORD.findall(prose) if (letters := _LETTERS.search(word))]
    if len(firsts) < LEAST_WORDS:
        return None
    script = _main_script(Counter(map(_script, firsts)), wanted.script)
    rivals = [language for language in LANGUAGES.values() if language.script == script]
    if len(rivals) < 2:
        return rivals[0].name if rivals else "another language"
    words = {word.lower() for word in _LETTERS.findall(prose) if not word.isupper()}
    hits = {language.name: len(language.words & words) for language in rivals}
    best = max(hits, key=hits.__getitem__)
    if script != wanted.script:
        # A list of names is in no language.
        return best if hits[best] >= _LEAST_HITS else None if script == "LATIN" else "another language"
    if hits[best] >= _LEAST_HITS and hits[best] > _LEAD * hits[wanted.name]:
        return best
    return wanted.name if hits[wanted.name] else None


def _main_script(scripts: Counter[str], wanted: str) -> str:
    # Japanese mixes Chinese characters with its own.
    if scripts["HIRAGANA"] > scripts["CJK"] / 10:
        scripts["HIRAGANA"] += scripts.pop("CJK", 0)
    if wanted != "LATIN" and scripts[wanted] >= _OWN_SCRIPT * sum(scripts.values()):
        return wanted
    return scripts.most_common(1)[0][0]


@functools.lru_cache(maxsize=8192)
def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    return "HIRAGANA" if script.startswith("KATAKANA") else script
