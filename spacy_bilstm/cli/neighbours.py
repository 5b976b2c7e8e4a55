"""`spacy bilstm neighbours`."""

from typing import Annotated

from typer import Argument, Option, echo


def neighbours(
    model: Annotated[str, Argument(help="A pipeline's folder or package.")],
    words: Annotated[list[str], Argument(help="Any words, seen in training or not.")],
    count: Annotated[int, Option("--count", "-n", min=1, help="For each word.")] = 10,
) -> None:
    """List the nearest training words by character-level embedding."""
    from ..analysis.neighbours import nearest_words
    from ..prediction.job import load_model
    from ..prediction.writers import printable

    for word, nearest in nearest_words(load_model(model), words, count).items():
        echo(printable(word))
        for neighbour, similarity in nearest:
            echo(f"  {similarity:.3f}  {printable(neighbour)}")
