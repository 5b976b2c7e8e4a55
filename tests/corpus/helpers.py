"""Reading files, and plain views of the Docs."""

import csv
import io
import json

import spacy

from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.items import Sentence, Settings, Summary
from spacy_bilstm.corpus.sources import find_sources, read_source

NLP = spacy.blank("en")


def read(path, summary=None, **settings):
    return list(read_docs(path, NLP, Settings(**settings), summary or Summary()))


def classes(path, summary=None, **settings):
    """Each text, and its true labels."""
    docs = read(path, summary, **settings)
    return [(doc.text, "+".join(k for k, v in doc.cats.items() if v)) for doc in docs]


def entities(path, summary=None, **settings):
    docs = read(path, summary, **settings)
    return [(span.text, span.label_) for doc in docs for span in doc.ents]


def unlabelled(path, summary=None, **given):
    """What `predict` gets: texts, or lists of words."""
    settings = Settings(labelled=False, **given)
    return [
        item.words if isinstance(item, Sentence) else item.text
        for source in find_sources(path, settings)
        for item in read_source(source, settings, summary or Summary())
    ]


def as_csv(table, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(table)
    return buffer.getvalue()


def as_jsonl(*records):
    return "".join(json.dumps(x, ensure_ascii=False) + "\n" for x in records)
