"""Which encoding a file that a person saved is in."""

import chardet

# Plans and tables have too few words to tell one legacy code page from another.
_CANDIDATES = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def encoding_of(raw: bytes) -> str | None:
    """Return None if the bytes are not text."""
    return chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_CANDIDATES)["encoding"]
