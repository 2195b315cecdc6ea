"""A file as a sheet: unpacked if need be, and read as its name says."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePath
from typing import IO, Any

from mlp_overlap._core.errors import InputError
from mlp_overlap.tables.limits import check_bytes
from mlp_overlap.tables.messages import listed, quoted
from mlp_overlap.tables.reading.delimited import read_delimited
from mlp_overlap.tables.reading.frames import read_parquet
from mlp_overlap.tables.reading.sheet import Sheet
from mlp_overlap.tables.reading.weka import read_arff
from mlp_overlap.tables.reading.workbooks import read_workbook

_READERS = {
    **dict.fromkeys([".csv", ".tsv", ".data"], read_delimited),
    **dict.fromkeys([".parquet", ".parq", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm"], read_workbook),
    ".arff": read_arff,
}
_COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
_DAMAGED = (EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, NotImplementedError)


def read_file(path: Path, target: str | int) -> tuple[Sheet, str]:
    """Return a file's cells and the table's name. A file of no known suffix is delimited text."""
    try:
        check_bytes(path, path.stat().st_size)
        name, raw = _unpacked(path)
        read = _READERS.get(name.suffix.lower(), read_delimited)
        return read(raw, path, target), name.stem
    except UnicodeError as error:
        raise InputError(f"{path} is in an encoding that is not read. Save it as UTF-8.") from error
    except (OSError, *_DAMAGED) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} cannot be read: {cause}.") from error


def _unpacked(path: Path) -> tuple[PurePath, bytes]:
    if (suffix := path.suffix.lower()) == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _table_in(archive, path)
            check_bytes(path, member.file_size)
            with archive.open(member) as stream:
                return PurePath(member.filename), _read_within_limit(stream, path)
    if suffix in _COMPRESSIONS:
        with _COMPRESSIONS[suffix].open(path) as stream:
            return PurePath(path.stem), _read_within_limit(stream, path)
    return path, path.read_bytes()


def _read_within_limit(stream: IO[bytes], path: Path) -> bytes:
    """Measure a stream before keeping any of it, since a small file can unpack to any size."""
    size = 0
    while chunk := stream.read(2**20):
        size += len(chunk)
        check_bytes(path, size)
    stream.seek(0, io.SEEK_SET)
    return stream.read(size)


def _table_in(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    """Find an archive's only file, or its only table beside such things as a README."""
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePath(member.filename).name.startswith(".")
    ]
    tables = [file for file in files if PurePath(file.filename).suffix.lower() in _READERS] or files
    if len(tables) != 1:
        names = listed([quoted(file.filename) for file in tables]) or "no file"
        raise InputError(f"{path} must hold one table, but holds {names}. Give that file alone.")
    if tables[0].flag_bits & 1:
        raise InputError(f"{path} is locked with a password. Unpack it first.")
    return tables[0]
