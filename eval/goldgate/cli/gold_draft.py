"""`goldgate gold draft`: makes a gold set of probes from a seeded sample of a corpus."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.options import option
from ..core.record import RequestFailed
from ..core.wording import count
from ..gold.corpus import Document, read_corpus
from ..gold.dataset import Dataset
from ..gold.draft import Probe, answering_prompt, fault, read_probe, rule_probes, writing_prompt
from ..gold.writer import write_dataset
from ..grading.answer import grade_answer
from ..load.open_loop import ask
from ..load.order import shuffle_key
from ..report.progress import Progress
from ..runner.documents import DocumentStore, StoreFailed
from ..runner.outputs import may_be_gold, require_free
from ..targets.config import TargetConfig
from ..targets.engines.base import Engine
from ..targets.engines.config import EngineConfig, as_for
from ..targets.engines.registry import find_engine
from ..targets.engines.server import Servers
from ..targets.http.documents import DocumentsConfig
from .gold import Subcommand, say


@dataclass(frozen=True)
class DraftConfig(DocumentsConfig, EngineConfig):
    out: Path | None = option(None, values.path, "the gold set to write", "NAME.jsonl")
    http: str | None = as_for(TargetConfig, "http", None, "with no CORPUS, list the documents of this service")
    limit: int = option(100, values.whole(1), "the passages to sample (default 100)", "N")
    seed: int = option(0, values.whole(0), "fixes the sample (default 0)", "N")
    force: bool = option(False, values.yes_no, "replace a file that exists")


def _run(config: DraftConfig, files: Sequence[Path]) -> int:
    out, progress = config.out, Progress(sys.stderr)
    if out is None or out.suffix.lower() != ".jsonl":
        raise InputError("Say where the gold set goes, as in --out gold/probes.jsonl.")
    require_free(out, "--out", may_be_gold)
    if os.path.lexists(out) and not config.force:
        raise InputError(f"{out} exists. Give --out another name, or replace it with --force.")
    if not files and not config.http:
        raise InputError("No file is named. Name the corpus, or with --http the service that lists it.")
    corpus = read_corpus(files[0], allow_empty=True) if files else _listed(config)
    sample = sorted(corpus, key=lambda one: shuffle_key(config.seed, one.id))
    cases: dict[str, Case] = {}
    dropped: Counter[str] = Counter()
    code, stopped, author = 0, [], "rule"
    try:
        with contextlib.ExitStack() as opened:
            draft: Callable[[Document], Probe | str] = partial(_by_rule, corpus)
            if config.engine or config.url or config.model:
                engine = _started(config, opened)
                draft, author = partial(_by_model, engine), engine.hidden(engine.model)
            progress.expect(len(sample := sample[: config.limit]))
            for passage in sample:
                probe = draft(passage)
                if isinstance(probe, str) or probe.question.casefold() in cases:
                    dropped[probe if isinstance(probe, str) else "another passage has the same question"] += 1
                else:
                    cases[probe.question.casefold()] = _case(passage, probe, author)
                progress.advance(1)
    except RequestFailed as error:
        code, stopped = 3, [f"ERROR: The model server failed ({error.failure}), so the draft is unfinished."]
    except KeyboardInterrupt:
        code, stopped = 130, ["The command was interrupted, so the draft is unfinished."]
    progress.clear()
    lines = [f"Dropped {n:,}: {why}." for why, n in dropped.most_common()]
    if not cases:
        say([*lines, *(stopped or ["No passage gave a probe. Raise --limit, or try another model."])])
        return code or 3
    ordered = tuple(sorted(cases.values(), key=lambda case: case.qid))
    write_dataset(Dataset(ordered), out, force=config.force, sources=files)
    tried = f"{len(cases) + sum(dropped.values()):,} of {count(len(corpus), 'passage')}"
    say([f"Wrote {count(len(cases), 'probe')} to {out}, from {tried}.", *lines, *stopped])
    say([f"They are machine-made ({author}). Read them before you gate on them."])
    say([f"Next: goldgate run retrieval --gold {shlex.quote(str(out))} --http URL"])
    return code


def _listed(config: DraftConfig) -> list[Document]:
    target = dataclasses.replace(config.http_settings(proxied=True), http=config.http)
    with contextlib.closing(DocumentStore(config.documents, target, "list")) as store:
        try:
            if documents := store.listed():
                return documents
        except StoreFailed as error:
            raise InputError(str(error)) from None
    raise InputError("The service lists no document with text. Check documents.list and documents.text_at.")


def _started(config: DraftConfig, opened: contextlib.ExitStack) -> Engine:
    """With a service named, the headers and the certificate are its credentials, and go nowhere else."""
    own = dataclasses.replace(config, header=(), client_cert=None, client_key=None) if config.http else config
    servers = opened.enter_context(contextlib.closing(Servers()))
    engine = opened.enter_context(contextlib.closing(find_engine(config.engine)(own, servers)))
    engine.start(config.wait_ready or 0)
    return engine


def _by_rule(corpus: Sequence[Document], passage: Document) -> Probe | str:
    for sentence, probe in rule_probes(passage):
        if not fault(probe, passage) and sum(sentence in other.text for other in corpus) == 1:
            return probe
    return "no sentence of its own has something to ask for"


def _by_model(engine: Engine, passage: Document) -> Probe | str:
    """That the answer is in the passage does not make it the question's, so the model must find it there again."""

    def reply(prompt: str) -> str:
        record = ask(engine, Case(passage.id, prompt), {}, engine.config.timeout)
        if record.failure:
            raise RequestFailed(record.failure.cause, record.failure.detail)
        return str(record.data["text"])

    if not (probe := read_probe(reply(writing_prompt(passage)))):
        return "the model wrote no question with an answer"
    if why := fault(probe, passage):
        return why
    again = reply(answering_prompt(passage, probe))
    agrees = grade_answer(again, question=probe.question, reference_answers=[probe.answer]).correct
    return probe if agrees else "asked again, the model does not find that answer in the passage"


def _case(passage: Document, probe: Probe, author: str) -> Case:
    return Case(
        f"probe-{passage.id}",
        probe.question,
        reference_answers=(probe.answer,),
        gold_citations=(passage.id,),
        extra={"machine_made": True, "drafted_by": author},
    )


COMMAND = Subcommand(
    "CORPUS --out NAME.jsonl",
    "Write a probe for each of a sample of passages, from a corpus file or from the listing of --http.\n\n"
    "The model of --engine writes them, or with no model a rule. A probe that its passage does not answer is dropped.",
    (
        "gold draft corpus.jsonl --out gold/probes.jsonl",
        "gold draft --http http://localhost:8000/ask --engine ollama --out probes.jsonl",
    ),
    DraftConfig,
    _run,
    borrows=(),
    least_files=0,
)
