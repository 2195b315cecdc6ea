"""Keep the credentials in an address out of anything that is shown or logged."""

import re

# A password may hold any character, so it is taken to run from its colon to the last `@`: that of
# the whole text if the text is an address, and otherwise that of the line.
_IN_ADDRESS = re.compile(r"\A([\w+.-]+://)[^/:]*:(.*)@", re.DOTALL)
_IN_TEXT = re.compile(r"(?<=://)(?:[^/\s:]*:.*|[^/\s]*)@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;][\w-]*(?:password|pwd|token|secret|signature|sig|odbc_connect)=)[^&\s]*"
)


def redact(text: str) -> str:
    bare = _IN_TEXT.sub("", _IN_ADDRESS.sub(r"\1", text))
    return _SECRET_PARAMETER.sub(r"\1***", bare)


def password_in(address: str) -> str:
    """Return the password as it was typed, or an empty string if the address has none."""
    found = _IN_ADDRESS.match(address)
    return found[2] if found else ""
