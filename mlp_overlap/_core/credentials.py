"""Keep the credentials in an address out of anything that is shown or logged."""

import re

_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
# SQLAlchemy, unlike HTTP, takes a password that holds slashes and spaces.
_DATABASE_USER_INFO = re.compile(r"\b((?:postgres|mysql|mariadb|mssql)[\w+]*://).*@")
_SECRET_PARAMETER = re.compile(
    r"(?i)([?&;][\w-]*(?:password|pwd|token|secret|signature|odbc_connect)=)[^&\s]*"
)


def redact(text: str) -> str:
    bare = _USER_INFO.sub("", _DATABASE_USER_INFO.sub(r"\1", text))
    return _SECRET_PARAMETER.sub(r"\1***", bare)
