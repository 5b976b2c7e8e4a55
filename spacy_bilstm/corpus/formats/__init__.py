"""One module a format. Each can `read` a file, and most can `recognize` one."""

from enum import IntEnum


class Evidence(IntEnum):
    """Why a file may be in a format. The strongest evidence wins; a tie is an error."""

    NONE = 0
    # The suffix or an option suggests it.
    HINT = 1
    # The lines fit, but so would texts. Unless other evidence is stronger, we ask.
    DOUBTFUL = 2
    # The first row has the name of a column of texts, which could also be a word.
    NAME = 3
    # A whole header, or tags and sentences, show it.
    LAYOUT = 4
    # The lines have marks that no other format has.
    SIGNATURE = 5
