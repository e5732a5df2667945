from pathlib import Path
from zipfile import ZipFile, is_zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from apps.knowledge.models import Document
from meow.backups import tables
from tests.backups.test_restore import values
from tests.support.knowledge import DOCUMENTS, SHIPPING
from tests.support.waiting import eventually


def add(tenant, text="old", title="old"):
    return tenant.create(DOCUMENTS, title=title, text=text)["id"]


def test_a_backup_is_one_snapshot_with_its_files_while_others_write(tenant, tmp_path, monkeypatch):
    doomed, path, late = [add(tenant)], tmp_path / "backup.zip", []
    open_file, dump = default_storage.open, tables.dump

    def open_after_a_deletion(name):
        if doomed:
            tenant.delete(f"{DOCUMENTS}/{doomed.pop()}")
            add(tenant, SHIPPING, title="kept")
        return open_file(name)

    def dump_after_a_write(table, file):
        if not late:
            late.append(add(tenant, title="late"))
        return dump(table, file)

    monkeypatch.setattr(default_storage, "open", open_after_a_deletion)
    monkeypatch.setattr(tables, "dump", dump_after_a_write)
    call_command("backup", path)

    sources = values(path, "knowledge_source", "tenant_id", "title", "stored_as")
    [(title, stored_as)] = [source[1:] for source in sources if source[0] == tenant.id.hex]
    with ZipFile(path) as archive:
        assert late and (title, archive.read(f"files/{stored_as}").decode()) == ("kept", SHIPPING)


def test_a_backup_that_lacks_an_upload_is_written_and_reported_as_a_failure(tenant, tmp_path):
    stored_as = tenant.rows(Document).get(pk=add(tenant)).stored_as
    upload = Path(default_storage.path(stored_as))
    eventually(lambda: tenant.rows(Document).get().status == "ready")
    aside = upload.rename(upload.with_suffix(".aside"))
    try:
        with pytest.raises(CommandError, match="lacks uploads"):
            call_command("backup", tmp_path / "backup.zip")
    finally:
        aside.rename(upload)
    assert is_zipfile(tmp_path / "backup.zip")
