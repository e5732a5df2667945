"""Which files can be read, and by which reader."""

import re
import zipfile
from importlib import import_module
from pathlib import Path
from types import ModuleType

from apps.knowledge.readers.failures import UnreadableError

READERS = {
    extension: reader
    for reader, extensions in {
        "plain": ".txt",
        "markdown": ".md .markdown",
        "html": ".html .htm",
        "pdf": ".pdf",
        "word": ".docx",
        "slides": ".pptx",
        "workbook": ".xlsx .xlsm .xls",
        "delimited": ".csv .tsv",
        "images": ".png .jpg .jpeg .webp .bmp .tif .tiff",
    }.items()
    for extension in extensions.split()
}
EXTENSIONS = tuple(READERS)
SPREADSHEET_READERS = ("workbook", "delimited")
MODERN_FORMATS = {
    **dict.fromkeys([".doc", ".dot", ".wps", ".wpt", ".rtf", ".odt", ".pages"], ".docx"),
    **dict.fromkeys([".ppt", ".pps", ".dps", ".dpt", ".odp"], ".pptx"),
    **dict.fromkeys([".et", ".ett", ".xlt", ".xlsb", ".ods", ".numbers"], ".xlsx"),
}

ZIP_FOLDERS = {"word/": "word", "ppt/": "slides", "xl/": "workbook"}
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
IMAGE_SIGNATURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0", re.DOTALL)
HTML_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|meta|style|body|div|table)", re.I)


def extension_of(name: str) -> str:
    _, dot, ending = name.strip().rpartition(".")
    return dot + ending.lower() if dot else ""


def check_name(name: str) -> None:
    extension = extension_of(name)
    if extension in MODERN_FORMATS:
        raise _old_format(extension)
    if extension not in READERS:
        raise UnreadableError("unsupported", extension=extension[:20])


def reader_for(path: Path, extension: str, unpacked_mb: int) -> ModuleType:
    """Goes by the content where it is plain, since systems export under whatever name opens in Excel."""
    return import_module(f"{__package__}.{_reader_name(path, READERS[extension], unpacked_mb)}")


def _reader_name(path: Path, named: str, unpacked_mb: int) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise UnreadableError("empty")
    if start.startswith(b"%PDF-"):
        return "pdf"
    if start.startswith(OLE_SIGNATURE):
        return _ole_reader(path.read_bytes(), named)
    if IMAGE_SIGNATURE.match(start):
        return "images"
    is_office = named in ZIP_FOLDERS.values()
    # An archive still opens with other bytes before it.
    if start.startswith(b"PK\x03\x04") or (is_office and zipfile.is_zipfile(path)):
        return _zip_reader(path, unpacked_mb)
    return _text_reader(path, named) if is_office or named == "delimited" else named


def _zip_reader(path: Path, unpacked_mb: int) -> str:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > unpacked_mb * 2**20:
        raise UnreadableError("unpacks_too_large", megabytes=unpacked_mb)
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableError("locked")
    for folder, reader in ZIP_FOLDERS.items():
        if any(member.filename.startswith(folder) for member in members):
            return reader
    raise UnreadableError("damaged")


def _ole_reader(data: bytes, named: str) -> str:
    """The container of Office 97 files, and of newer ones that have a password."""

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in data

    if has_stream("EncryptedPackage"):
        raise UnreadableError("locked")
    is_workbook = has_stream("Workbook") or has_stream("Book")
    # One document can embed another, so the name decides between them.
    if not (is_workbook and named in SPREADSHEET_READERS):
        for stream, extension in (("PowerPoint Document", ".ppt"), ("WordDocument", ".doc")):
            if has_stream(stream):
                raise _old_format(extension)
    if not is_workbook:
        raise UnreadableError("damaged")
    return "workbook"


def _text_reader(path: Path, named: str) -> str:
    with path.open("rb") as file:
        # Only ASCII marks are looked for, and without their NULs these are the same in UTF-16.
        start = file.read(4096).replace(b"\0", b"").decode("ascii", "ignore")
    if HTML_START.match(start):
        return "html"
    if start.startswith("{\\rtf"):
        raise _old_format(".rtf")
    if start.lstrip().startswith("<?xml") and "office:spreadsheet" in start:
        raise UnreadableError("old_format", extension=".xml", modern=".xlsx")
    if named == "delimited" or (named == "workbook" and re.search("[\t,]", start)):
        return "delimited"
    raise UnreadableError("damaged")


def _old_format(extension: str) -> UnreadableError:
    return UnreadableError("old_format", extension=extension, modern=MODERN_FORMATS[extension])
