"""What people and other tools call the parts of a gold question. Letter case, spaces and signs do not count."""

from __future__ import annotations

from itertools import product

from ..formats.headers import plain_name


def _names(*parts: str) -> list[str]:
    """Each word of the first part, joined to each of the next."""
    return ["_".join(words) for words in product(*map(str.split, parts))]


_EXPECTED = "expected gold golden ground_truth gt reference correct ideal true target desired"
_DOCUMENTS = _names(
    "source sources doc docs document documents file files filename filenames file_name url urls citation citations "
    "source_doc source_docs source_document source_documents source_file source_files source_url source_urls "
    "source_id source_ids doc_id doc_ids document_id document_ids doc_name document_name chunk_id chunk_ids "
    "source_name source_title source_link source_links source_path source_article doc_title doc_link doc_url "
    "document_title document_link document_url document_path file_path kb_article"
)

# A role is a gold field, or one of these:
#   answer        an expected answer
#   reference     an expected answer to Ragas, and often the source to a person
#   plain_answer  the expected answer, unless the table has a better one or is a log
#   reply         what some system said, which is never taken for gold
#   log           a column that only a record of replies has
#   keywords      facts, if the table has no expected answer
#   unanswerable  the opposite of `answerable`
#   messages      a chat that ends in the question, or the history if the question has a column of its own
# Of two sources, categories or ids, the one that is listed first is read.
NAMES = {
    "question": [
        *_names("question questions query queries prompt utterance question_text query_text"),
        *_names("user test sample eval customer", "question query prompt input message"),  # user_input: Ragas
        *_names("input"),  # DeepEval, OpenAI evals
        *_names("inputs request"),  # LangSmith, MLflow
        *_names("input inputs", "question query text input"),  # LangSmith's CSV
    ],
    "messages": _names("messages"),
    "answer": [
        # expected_output: DeepEval; reference_answer: LlamaIndex
        *_names(_EXPECTED, "answer answers output outputs response reply result"),
        *_names("expected gold target expectations"),
        *_names("ground_truth ground_truths"),  # Ragas before 0.2, Azure's evaluation SDK
        *_names("truth"),  # Azure's samples
        *_names("ideal"),  # OpenAI evals
        *_names("outputs"),  # LangSmith
        *_names("output outputs", "answer output response text"),  # LangSmith's CSV
    ],
    "reference": _names("reference references"),
    "plain_answer": _names("answer answers output completion answer_text"),
    "reply": [
        *_names("response reply prediction answer_json"),  # response: Ragas, Azure; answer_json: a goldgate trace
        *_names("actual generated predicted bot llm rag system assistant ai", "answer output response reply"),
    ],
    "log": _names("contexts retrieved_contexts retrieval_context retrieved_ids latency latency_ms session_id trace_id"),
    "gold_citations": [
        *_names(f"{_EXPECTED} relevant supporting", " ".join(_DOCUMENTS)),
        *_names("reference_context_ids"),  # Ragas
        *_DOCUMENTS,  # source_file: DeepEval
    ],
    "history": _names("history chat_history conversation_history message_history previous_messages"),
    "answerable": _names("is_answerable has_answer should_answer"),
    "unanswerable": _names(
        "unanswerable is_unanswerable is_impossible should_refuse should_abstain expect_refusal expected_refusal "
        "must_refuse out_of_scope"
    ),
    "must_all": _names("must_contain must_include must_mention"),
    "answer_any": _names("must_contain_any must_include_any contains_any expected_any acceptable_answers"),
    "keywords": [
        *_names(
            "expected required answer", "contains phrase phrases substring substrings keyword keywords terms facts"
        ),
        *_names("expected_answer_contains expected_answer_keywords key_facts keywords facts"),
    ],
    "must_not": _names("must_not_contain must_not_include must_not_mention forbidden"),
    "expect_calls": [
        *_names("expected", "calls tool_calls function_calls tool"),
        *_names("expected_tools"),  # DeepEval
        *_names("reference_tool_calls"),  # Ragas
    ],
    "forbid_calls": _names("forbidden", "calls tools tool_calls"),
    "conversation": [*_names("conversation"), *_names("conversation conv dialog dialogue chat thread", "id")],
    "turn": [*_names("turn"), *_names("turn", "id number no index")],
    "qid": _names("question query test case test_case", "id"),
    "category": [
        *_names("synthesizer_name evolution_type"),  # Ragas
        *_names("question_type query_type question_category topic type"),
    ],
}
# Objects that only wrap a row's fields: promptfoo's `vars`, and `item` in OpenAI's Evals API.
WRAPPERS = ("vars", "item")
# Who speaks in a chat message, as OpenAI, LangChain, Gemini, ShareGPT and transcripts name them.
SPEAKERS = {
    **dict.fromkeys(("user", "human", "customer", "q", "question"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "agent", "model", "gpt", "a", "answer"), "assistant"),
    "system": "system",
    "developer": "developer",
}

_ROLES = {plain_name(name): role for role, names in NAMES.items() for name in names}
_RANKS = {name: rank for rank, name in enumerate(_ROLES)}


def role_of(name: str) -> str | None:
    return _ROLES.get(plain_name(name))


def rank_of(name: str) -> int:
    return _RANKS.get(plain_name(name), 0)
