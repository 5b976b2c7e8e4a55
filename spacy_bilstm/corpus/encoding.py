"""Tell the encoding of a file."""

import codecs
import re
from collections.abc import Iterable

from ..errors import InputError
from .items import option

# Bytes can't tell the Latin code pages apart, so the language does.
LATIN_PAGES = {
    **dict.fromkeys(["bs", "cs", "dsb", "hr", "hsb", "hu", "pl"], "cp1250"),
    **dict.fromkeys(["ro", "sk", "sl", "sq", "sr"], "cp1250"),
    **dict.fromkeys(["az", "tr"], "cp1254"),
    **dict.fromkeys(["et", "lt", "lv"], "cp1257"),
    "vi": "cp1258",
}
OTHER_SCRIPTS = [
    *("cp1251", "koi8-r", "koi8-u", "cp866", "iso8859-5", "mac-cyrillic"),
    *("cp1253", "iso8859-7", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
]
# chardet gives up to 0.2 for taking a lone "à" for a Cyrillic word.
MIN_CONFIDENCE = 0.3
ENOUGH_BYTES = 200_000
# Latin text has an accent here and there; other scripts have whole words of such bytes.
NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z\xa1-\xff])[\xa1-\xff]{2,}+(?![A-Za-z])")
# What UTF-8's accents and curly quotes look like, in a file that is partly UTF-8.
UTF8_ACCENT = re.compile(rb"[a-z]\xc3[\xa0-\xbf]|\xe2\x80[\x93-\xa6]")


def check_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError):
        raise InputError(
            f"{encoding!r} is not an encoding. Give {option('encoding')} one such as "
            "utf-8, utf-16 or cp1252."
        ) from None
    return encoding


def detect_encoding(chunks: Iterable[bytes], lang: str, name: str) -> str:
    """Damaged UTF-8 is still "utf-8", so that its reader can name the bad line."""
    data = b""
    for chunk in chunks:
        if not data and chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return "utf-32" if chunk.startswith(codecs.BOM_UTF32_LE) else "utf-16"
        if b"\0" in chunk or chunk.startswith(codecs.BOM_UTF8):
            return "utf-8"
        if chunk.isascii():
            continue
        if not data and not _count_invalid(chunk):
            return "utf-8"
        data += b"".join(x for x in chunk.splitlines(True) if not x.isascii())
        if len(data) > ENOUGH_BYTES:
            break
    n_high = len(data) - len(data.decode("ascii", "ignore"))
    if 3 * _count_invalid(data) <= n_high:
        return "utf-8"

    import chardet

    latin = LATIN_PAGES.get(lang, "cp1252")
    guess = chardet.detect(
        data, include_encodings=[latin, *OTHER_SCRIPTS], compat_names=False
    )
    if guess["encoding"] in OTHER_SCRIPTS and guess["confidence"] >= MIN_CONFIDENCE:
        return str(guess["encoding"])
    if UTF8_ACCENT.search(data):
        return "utf-8"
    words = [word for word in NON_LATIN_WORD.findall(data) if len(set(word)) > 1]
    if 2 * sum(map(len, words)) > max(n_high, 8):
        raise InputError(
            f"{name} is not UTF-8, and its encoding is unclear. Name it with "
            f"{option('encoding')}, or save the file as UTF-8."
        )
    return latin


def _count_invalid(data: bytes) -> int:
    return len(data) - len(data.decode("utf-8", "ignore").encode())
