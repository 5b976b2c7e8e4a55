"""Pass text through a teacher, a chunk at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from spacy.tokens import Doc

from .fields import add_fields
from .inputs import Passage, in_chunks, make_docs, text_of
from .outputs import Shards, SingleFile
from .progress import advancer, progress_bar
from .teachers import Teacher


@dataclass(frozen=True)
class Labeller:
    """`keep_labels` leaves the labels of Docs as they are, and adds what they lack."""

    teacher: Teacher
    fields: list[str]
    keep_labels: bool

    def write(
        self,
        passages: Iterable[Passage],
        n_characters: int,
        output: SingleFile | Shards,
    ) -> None:
        with progress_bar("Labelling", n_characters) as bar:
            for number, chunk in enumerate(in_chunks(passages), 1):
                size = sum(len(text_of(passage)) for passage in chunk)
                if output.has(number):
                    bar.total -= size
                    continue
                # The vocabulary forgets the chunk's words afterwards.
                with self.teacher.nlp.memory_zone():
                    output.add(number, self._label(chunk, advancer(bar, size)))
        output.finish()

    def _label(
        self, chunk: list[Passage], advance: Callable[[float], object]
    ) -> list[Doc]:
        docs = make_docs(chunk, self.teacher.nlp, sentences=self.fields != ["cats"])
        # A pipeline may leave more on a Doc than is wanted, such as its tensors.
        labelled = self.teacher.label([doc.copy() for doc in docs], advance)
        if self.keep_labels:
            docs = [passage for passage in chunk if isinstance(passage, Doc)]
        for doc, source in zip(docs, labelled, strict=True):
            add_fields(doc, source, self.fields)
        return docs
