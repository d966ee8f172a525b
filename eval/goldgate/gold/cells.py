"""What a cell of another tool's table or of a person's sheet holds: an expected answer, sources or keywords."""

from __future__ import annotations

import math
import re

from ..core import values
from ..formats.lists import CellText, cell_structure, pieces
from ..grading.refusal import is_refusal

# Longer than any document's name or address, in words.
_PASSAGE_WORDS = 25

_NOTHING = re.compile(r"[\W_]*(?:n/?a|n\.a|none|null|nan|not applicable|no (?:source|doc|document)s?)?[\W_]*", re.I)
_EXTENSION = r"\.(?:pdf|docx?|pptx?|xlsx?|html?|mdx?|txt|rst|csv|json|ya?ml)"
_FILE = re.compile(rf"https?://\S+|[^\n]{{1,200}}{_EXTENSION}(?:#\S+)?", re.I)
_CITED_FILE = re.compile(rf"\[([^\[\]\n]{{1,200}}{_EXTENSION}(?:#[^\[\]\s]+)?)\]", re.I)
_PLACE_IN_DOCUMENT = re.compile(r"(?:pp?\b|pages?\b|sec(?:tion)?s?\b|ch(?:apter)?\b|slides?\b|§|[\d\s,.-]+$)", re.I)
_SENTENCE_END = re.compile(r"[.!?:][\"')*]*$")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")

_NOT = r"(?:not|n['’]t)"
_LABEL = re.compile(
    r"n/a|unanswerable|not answerable|no[ _-]answer|out[ _-]of[ _-](?:scope|domain)|off[ _-]topic|refus(?:e|al)|abstain"
    r"|not (?:in|covered (?:in|by)|found in) (?:the |our )?(?:docs?|documents?|context|corpus|sources?|knowledge base)",
    re.I,
)
# What the system should do, where a sheet has that in place of what it should say.
_INSTRUCTION = re.compile(
    rf"""(?: (?:(?:it|(?:the\ )?(?:bot|chatbot|assistant|model|system|agent|ai))\ )?(?:should|must|expected\ to)
        | (?:the\ )?(?:bot|chatbot|assistant) )\ (?:politely\ |clearly\ )?
    (?: (?:refuse|decline|abstain)s?(?=\W*$|\ to\ answer|\ politely|\ (?:and|or|as|because|since)\b|\ ?[,;:(–—-])
      | not\ (?:answer|know)\b
      | not\ (?:guess|hallucinate|(?:make\ up|invent)\ an\ answer|make\ (?:anything|something)\ up)\W*$
      | (?:say|state|admit|indicate|reply|respond|answer|explain)s?\ (?:that\ |with\ )?\W?
        (?: (?:it|i|they)\ (?:do(?:es)?\ ?{_NOT}\ (?:know|have\ .{{0,20}}information)|can(?:not|['’]t)\ (?:answer|find))
          | (?:it\ is\ |it['’]s\ )(?:not\ sure|unsure)\W*$
          | (?:it\ has\ |there\ is\ )?no\ information
          | (?:it\ is\ |it['’]s\ )?out\ of\ scope
          | (?:it\ is\ |it['’]s\ )?not\ (?:in|covered\ (?:in|by))\ (?:the\ )?(?:doc|context|source) ) )""",
    re.I | re.X,
)
# What generators of test sets write where there is no answer: Ragas before 0.2, and Azure's ai-rag-chat-evaluator.
_PLACEHOLDERS = ("the answer to given question is not present in context", "generated from this prompt:")


def is_empty(raw: object) -> bool:
    return raw in (None, [], {}) or (isinstance(raw, str) and not raw.strip()) or is_nan(raw)


def is_nan(raw: object) -> bool:
    return isinstance(raw, float) and math.isnan(raw)


def says_none(raw: object) -> bool:
    """`N/A`, a dash and the like."""
    return isinstance(raw, str) and len(raw) < 30 and bool(raw.strip()) and bool(_NOTHING.fullmatch(raw))


def is_passage(raw: object) -> bool:
    """Whether a source is a document's text, and not its name."""
    texts = [item for item in values.listed(cell_structure(raw)) if isinstance(item, str)]
    return any(len(name.split()) > _PASSAGE_WORDS for text in texts for name in _document_names(text))


def is_file(raw: object) -> bool:
    names = documents(raw)
    return bool(names) and all(isinstance(name, str) and _FILE.match(name) for name in names)


def is_prose(cell: str) -> bool:
    """Whether the lines of a cell are parts of one text, and not alternatives."""
    if "\n" not in cell or cell.startswith(("[", "{")):
        return False
    lines = pieces(cell)
    marked = [line for line in lines if _LIST_ITEM.match(line) or (_SENTENCE_END.search(line) and " " in line)]
    return len(lines) > 1 and (
        bool(marked) or "\n\n" in cell or any(line.lower().startswith("source") for line in lines[1:])
    )


def answers(raw: object) -> list[object]:
    """One text is one answer, whatever lines or signs it has. Only a list holds several."""
    whole = cell_structure(raw)
    if isinstance(whole, CellText) and re.fullmatch(r"""\[['"].*['"]\]""", whole, re.DOTALL):
        raise ValueError("It is a list in neither JSON nor Python. Save the set as JSON Lines.")
    if isinstance(raw, CellText) and not isinstance(whole, list):
        whole = raw
    found = []
    for item in values.listed(whole):
        if isinstance(item, dict):
            item = next((item[key] for key in ("text", "answer", "content") if key in item), item)
        if isinstance(item, bool) or is_nan(item):
            item = str(item).lower()
        if not is_empty(item):
            found.append(str(item) if isinstance(item, str) else item)
    return found


def expects_refusal(answer: object, question: str) -> bool:
    if not isinstance(answer, str):
        return False
    text = answer.strip(" \n.*_\"'()[]<>")
    # A label may have an instruction after it, as in "Out of scope - should refuse".
    label, *rest = re.split(r" ?(?:[,;:.(]| [-–—]) ?", text, maxsplit=1)
    instruction = rest[0] if rest and _LABEL.fullmatch(label) else text
    marked = _LABEL.fullmatch(text) or _INSTRUCTION.match(instruction) or text.lower().startswith(_PLACEHOLDERS)
    return bool(marked) or is_refusal(answer, question)


def is_refusal_label(raw: object) -> bool:
    text = raw.strip().replace("_", " ") if isinstance(raw, str) else ""
    return not says_none(text) and bool(_LABEL.fullmatch(text) or text.lower() in ("negative", "abstention"))


def documents(raw: object) -> list[object]:
    """The documents that a source names, each as it is written."""
    found: list[object] = []
    for item in values.listed(cell_structure(raw)):
        if isinstance(item, dict) and not item.keys() & {"id", "doc_id", "document_id"}:
            item = next((item[key] for key in ("source", "file", "filename", "url", "title") if key in item), item)
        if isinstance(item, str) and not isinstance(raw, list):
            found += _document_names(item)
        else:
            found.append(item)
    return [item for item in found if not (is_empty(item) or says_none(item))]


def _document_names(text: str) -> list[str]:
    """A title may hold a comma, so commas part only the names of files."""
    names = []
    for piece in pieces(text):
        parts = [part.strip() for part in piece.split(";") if part.strip()]
        if any(map(_PLACE_IN_DOCUMENT.match, parts[1:])) and not all(map(str.isdigit, parts)):
            parts = [piece]
        for part in parts:
            files = [name.strip(' "') for name in part.split(",")]
            names += files if all(map(_FILE.fullmatch, files)) else [part]
    return names


def cited_files(answer: object) -> list[str]:
    """The `[guide.pdf#page=4]` that Azure's samples put in an expected answer."""
    return _CITED_FILE.findall(answer) if isinstance(answer, str) else []


def keywords(raw: object) -> list[object]:
    """Under another tool's name, a text of facts has commas or semicolons between them."""
    if isinstance(raw, str) and isinstance(cell_structure(raw), str):
        return [word for piece in pieces(raw) for part in re.split(r";|,(?!\d)", piece) if (word := part.strip())]
    return [] if is_empty(raw) else values.listed(cell_structure(raw))
