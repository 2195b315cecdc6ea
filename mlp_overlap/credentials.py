"""Keep the credentials in an address out of anything that is shown or logged."""

import re

# SQLAlchemy, unlike HTTP, takes a password that holds a slash.
_USER_INFO = re.compile(r"(?<=://)(?:[^/\s]*|[^/\s:]+:(?!\d+/)[^@\s]*)@")
_SECRET_PARAMETER = re.compile(r"(?i)([?&;][\w-]*(?:password|pwd|token|secret|signature)=)[^&;\s]*")


def redact(text: str) -> str:
    return _SECRET_PARAMETER.sub(r"\1***", _USER_INFO.sub("", text))
