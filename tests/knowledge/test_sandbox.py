import io
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import docx
import openpyxl
import psutil
import pytest

from apps.knowledge.readers import ocr
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.formats import OLE_SIGNATURE, check_name
from apps.knowledge.readers.sandbox import Limits, read_chunks, read_grids
from tests.knowledge.pages import picture_of, png

LIMITS = Limits(seconds=60, memory_mb=1024, unpacked_mb=1, chunks=100)
CELLS = [["型号", "价格"], ["TX-0001", "九十九元"]]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")


@pytest.fixture
def stored(tmp_path):
    def stored(content):
        (tmp_path / "upload").write_bytes(content)
        return tmp_path / "upload"

    return stored


@pytest.fixture
def endless(tmp_path):
    """A file whose reading never ends."""
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def failure(function, *arguments):
    with pytest.raises(UnreadableError) as raised:
        function(*arguments)
    return raised.value.cause, raised.value.details


def readers_of(path):
    return [child for child in psutil.Process().children(recursive=True) if is_reading(child, path)]


def is_reading(process, path):
    try:
        return any(f'"path":"{path}"' in argument for argument in process.cmdline())
    except psutil.NoSuchProcess:
        return False


def zipped(name, content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in CELLS:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_names():
    check_name("价目表.v2.XLSX")
    assert failure(check_name, "a.EXE") == ("unsupported", {"extension": ".exe"})
    assert failure(check_name, "txt") == ("unsupported", {"extension": ""})
    assert failure(check_name, "a.et") == ("old_format", {"extension": ".et", "modern": ".xlsx"})


def test_a_file_is_read_by_its_name(stored):
    assert read_chunks(stored("# 退货\n七天。".encode()), "售后.MD", LIMITS).chunks == ["退货\n七天。"]


@pytest.mark.parametrize(
    "content",
    [
        workbook(),
        "型号\t价格\r\nTX-0001\t九十九元\r\n".encode("gbk"),
        "<table><tr><td>型号<td>价格<tr><td>TX-0001<td>九十九元</table>".encode("utf-16"),
    ],
    ids=["xlsx", "tabs", "html"],
)
def test_an_xls_that_is_something_else(stored, content):
    (chunk,) = read_chunks(stored(content), "导出.xls", LIMITS).chunks
    assert chunk.endswith("型号 | 价格\nTX-0001 | 九十九元")
    (grid,) = read_grids(stored(content), "导出.xls", LIMITS)
    assert [(row.number, row.cells) for row in grid.rows] == list(enumerate(CELLS, 1))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", b"", "empty"),
        ("a.txt", b" \n\n", "empty"),
        ("a.docx", b"PK\x03\x04 cut off", "damaged"),
        ("a.xlsx", b"no spreadsheet", "damaged"),
        ("a.docx", OLE_SIGNATURE + "EncryptedPackage\0".encode("utf-16-le"), "locked"),
        ("a.docx", OLE_SIGNATURE + "WordDocument\0".encode("utf-16-le"), "old_format"),
        ("a.docx", zipped("word/document.xml", b" " * 2**21), "unpacks_too_large"),
        ("a.docx", b"junk" + zipped("word/document.xml", b" " * 2**21), "unpacks_too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_name_their_cause(stored, name, content, cause):
    assert failure(read_chunks, stored(content), name, LIMITS)[0] == cause


def test_a_picture_among_text_is_read_in_its_place_or_counted(tmp_path):
    document = docx.Document()
    document.add_paragraph("水壶九十九元，保修两年，全国包邮。")
    document.add_picture(png(picture_of("Kettle 99")))
    document.add_heading("发票")
    document.save(tmp_path / "upload")
    chunks, unread = read_chunks(tmp_path / "upload", "a.docx", replace(LIMITS, memory_mb=2048, unpacked_mb=9))
    assert ("Kettle" in chunks[0], unread) == ((True, 0) if ocr.is_installed() else (False, 1))


def test_only_spreadsheets_have_grids(stored):
    assert failure(read_grids, stored(b"a,b"), "a.txt", LIMITS) == ("unsupported", {"extension": ".txt"})


def test_an_unexpected_error_is_logged_by_type_alone(stored, caplog):
    failure(read_chunks, stored(b"PK\x03\x04 private"), "private.docx", LIMITS)
    assert "BadZipFile" in caplog.text and "private" not in caplog.text


def test_the_chunk_limit(stored):
    path = stored(b"# a\n1\n# b\n2")
    assert len(read_chunks(path, "a.md", replace(LIMITS, chunks=2)).chunks) == 2
    assert failure(read_chunks, path, "a.md", replace(LIMITS, chunks=1)) == ("too_many_chunks", {"limit": 1})


@linux_only
def test_the_memory_limit(stored):
    limits = replace(LIMITS, memory_mb=64)
    assert read_chunks(stored(b"ab\n"), "a.txt", limits).chunks == ["ab"]
    assert failure(read_chunks, stored(b"ab\n" * 3_000_000), "a.txt", limits) == ("out_of_memory", {"megabytes": 64})


def test_the_time_limit(endless):
    assert failure(read_chunks, endless, "a.txt", replace(LIMITS, seconds=0.2)) == ("out_of_time", {"seconds": 1})
    assert readers_of(endless) == []


def test_a_reader_has_no_secrets_and_stops_when_unwanted(endless, monkeypatch):
    monkeypatch.setenv("MEOW_SECRET_KEY", "secret")
    environments = []

    def still_wanted():
        environments.extend(reader.environ() for reader in readers_of(endless))
        return False

    assert read_chunks(endless, "a.txt", LIMITS, still_wanted).chunks == []
    assert len(environments) == 1 and "MEOW_SECRET_KEY" not in environments[0]
    assert readers_of(endless) == []


@linux_only
def test_a_reader_yields_the_processor_and_dies_with_its_parent(endless):
    script = f"from apps.knowledge.readers.sandbox import *; read_chunks(Path({str(endless)!r}), 'a.txt', {LIMITS})"
    # Opening the pipe waits until the reader has opened it too.
    with subprocess.Popen([sys.executable, "-c", script]) as parent, endless.open("wb"):
        (reader,) = readers_of(endless)
        niceness = reader.nice()
        parent.kill()
        parent.wait()
        for _ in range(100):
            if not is_reading(reader, endless):
                break
            time.sleep(0.05)
        assert not is_reading(reader, endless)
    assert niceness >= min(psutil.Process().nice() + 10, 19)
