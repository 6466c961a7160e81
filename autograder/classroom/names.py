"""Comparing people's names, which each site writes in its own way."""

import re
import unicodedata


def words(name: str) -> set[str]:
    """Split it into words and numbers, whatever their order, case and accents."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name).casefold() if not unicodedata.combining(c))
    return set(re.findall(r"[^\W\d_]+|\d+", re.sub("['\u2019]", "", plain)))


def names_agree(one: str, other: str) -> bool:
    """Whether each word of the shorter is a word of the longer, give or take an ending such as Chris(topher)'s."""
    shorter, longer = sorted((words(one), words(other)), key=len)
    return all(any(word.startswith(twin) or twin.startswith(word) for twin in longer) for word in shorter)


def is_identifier(name: str) -> bool:
    """Whether a file or folder is named after an id, an email or a login, and not after a person."""
    return " " not in name and bool(re.search(r"[@\d]", name) or name.islower())
