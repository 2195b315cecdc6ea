"""A file in Weka's format, ARFF, as a sheet."""

import re
from pathlib import Path

import arff
import pandas as pd

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import check_shape
from mlp_overlap.tables.reading.delimited import as_text
from mlp_overlap.tables.reading.frames import read_frame
from mlp_overlap.tables.reading.sheet import Sheet

# The library has no dates, and would cut the decimals off what Weka reads as any number.
_OTHER_TYPE = re.compile(
    r"""(?i)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)(?:(date)\b.*|integer\b)"""
)


def read_arff(raw: bytes, path: Path, target: str | int) -> Sheet:
    """Read the rows with the types that the file declares."""
    text, n_lines = as_text(raw, path)
    lines = (_OTHER_TYPE.sub(lambda m: m[1] + ("string" if m[2] else "real"), x) for x in text)
    try:
        content = arff.load(lines, return_type=arff.DENSE_GEN)
        names = [name for name, _ in content["attributes"]]
        check_shape(n_lines - len(names), len(names))
        frame = pd.DataFrame(content["data"], columns=names)
    except InputError:
        raise
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = str(error).replace(" at line -1", "").replace(", line -1", "")
        raise InputError(f"{path} cannot be read as ARFF: {cause}") from error
    nominal = [name for name, kind in content["attributes"] if isinstance(kind, list)]
    return read_frame(frame.astype(dict.fromkeys(nominal, "category")), target)
