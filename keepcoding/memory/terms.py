"""Turn text into index terms, the same way for every back end. Stored indexes depend on these rules."""

import functools
import hashlib
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterator

MAX_QUERY_TERMS = 64
# What may stand inside a term, besides letters and digits.
JOINERS = "/._-+#"

_MAX_TERM_LENGTH = 80
_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# Scripts that put no spaces between words, or whose words carry their particles: Thai, kana, Hangul.
_UNSPACED = f"{_HAN}\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
_PIECE = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<name>{_LETTER}+(?:[/\\._-]+{_LETTER}+)*(?:\+\+|#)?)(?:['\u2019](?:s|t|d|m|ll|re|ve)\b)?"
    r"|(?P<symbol>[\u2190-\u2bff\U0001f000-\U0001faff])"
)
_HAN_CHARACTER = re.compile(f"[{_HAN}]")
_SEPARATOR = re.compile(r"[/\\._+#-]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")

_STOP_WORDS = frozenset(
    """a about after all also am an and any are aren as at be because been before being both but by can could
    did didn do does doesn doing don during each for from had has have having he her hers him his how i if in
    into is isn it its just know many may me might much my no nor not of on or other our out over shall she
    should so some such than that the their them then there these they this those through to too up us very
    was wasn we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
# English words whose forms the stemmer cannot join. A question says "buy" where its answer says "bought".
_IRREGULAR_WORDS = """
    become/became begin/began/begun blow/blew/blown break/broke/broken bring/brought build/built buy/bought
    catch/caught child/children choose/chose/chosen come/came deal/dealt dig/dug draw/drew/drawn
    drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed feel/felt fight/fought
    find/found fly/flew/flown foot/feet forget/forgot/forgotten freeze/froze/frozen get/got/gotten
    give/gave/given go/goes/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held keep/kept
    lead/led leave/left lend/lent lose/lost make/made man/men mean/meant meet/met mouse/mice pay/paid
    person/people ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold send/sent shoot/shot
    show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen
    stick/stuck swim/swam/swum take/took/taken teach/taught tell/told think/thought throw/threw/thrown
    understand/understood wake/woke/woken wear/wore/worn win/won woman/women write/wrote/written"""


def index_terms(text: str) -> list[str]:
    """Return every term of a text, once for each occurrence."""
    return [_stem(word) for word in _words(text)]


def query_terms(query: str) -> list[str]:
    """Return the distinct terms to look up. Stop words are kept only if the query has nothing else."""
    words = _words(query)
    significant = [word for word in words if word not in _STOP_WORDS] or words
    return list(dict.fromkeys(map(_stem, significant)))[:MAX_QUERY_TERMS]


def forms_of(term: str) -> list[str]:
    """Return the terms that are forms of the same word, including this one."""
    return _irregular_forms().get(term, [term])


@functools.cache
def _irregular_forms() -> dict[str, list[str]]:
    words = [list(dict.fromkeys(map(_stem, word.split("/")))) for word in _IRREGULAR_WORDS.split()]
    return {form: forms for forms in words for form in forms}


def visible_part(term: str) -> str:
    """Return a substring that every folded text with this term contains. Stemming may change the last letters."""
    if term.startswith("0"):  # it may be a digest
        return ""
    return term[: max(len(term) - 2, 1)] if term.isascii() and term.isalpha() else term


def fold(text: str) -> str:
    """Remove letter case, accents and compatibility forms."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())))


def _words(text: str) -> list[str]:
    words: list[str] = []
    for piece in _PIECE.finditer(unicodedata.normalize("NFKC", text)):
        if run := piece["unspaced"]:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
            words += _HAN_CHARACTER.findall(run) if len(run) > 1 else []
        elif name := piece["name"]:
            words += _parts_of(name)
        else:
            words.append(piece["symbol"])
    # Text made of punctuation alone can still be found, by the same punctuation.
    return words or [_digest(mark) for mark in text.split()]


@functools.lru_cache(maxsize=50_000)
def _parts_of(name: str) -> tuple[str, ...]:
    """`shop/PriceList.py` is found by the whole path, by `pricelist.py`, `pricelist`, `price` or `list`."""

    def forms() -> Iterator[str]:
        path = name.replace("\\", "/")
        yield from (path, path.rpartition("/")[2])
        for word in _SEPARATOR.split(path):
            yield from (word, *_CAMEL_HUMP.split(word))

    folded = dict.fromkeys(fold(form) for form in forms() if form)
    return tuple(form if len(form) <= _MAX_TERM_LENGTH else _digest(form) for form in folded)


def _digest(text: str) -> str:
    return "0" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:15]


_stemming = threading.Lock()


@functools.lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Stem a word with SQLite's Porter stemmer, which is always available and never changes."""
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemming:
        scratch = _stemmer()
        scratch.execute("INSERT INTO words VALUES (?)", (word,))
        stem: str = scratch.execute("SELECT term FROM stems").fetchone()[0]
        scratch.rollback()
    return stem


@functools.cache
def _stemmer() -> sqlite3.Connection:
    scratch = sqlite3.connect(":memory:", check_same_thread=False)
    scratch.executescript(
        "CREATE VIRTUAL TABLE words USING fts5(word, content='', tokenize='porter ascii');"
        "CREATE VIRTUAL TABLE stems USING fts5vocab(words, row);"
    )
    return scratch
