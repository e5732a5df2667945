import stat

import pytest

from apps.common import rotation
from apps.common.encryption import Secret, current_key
from apps.qiyu.models import Connection
from tests.support.deployment import POSTGRES_URL, Deployment
from tests.support.qiyu import Qiyu
from tests.support.shared import model_settings


@pytest.mark.skipif(bool(POSTGRES_URL), reason="only embedded mode keeps its key in a file")
def test_the_key_file_is_rotated_under_a_running_server_and_after_a_crash(platform, own):
    with Deployment(**model_settings(platform)) as site:
        tenant, file = site.start().create_tenant(), site.folder / "data" / "encryption.key"
        tenant.use_provider(own, api_key="sk-kept", fallback=False)
        rotation.add_key(file)  # all that a run did before it died
        qiyu = Qiyu(tenant)
        assert "again: 2." in site.run("rotatekey").stdout
        assert tenant.ask().channel == "byo" and qiyu.ask().answer
        assert own.requests[0].headers["Authorization"] == "Bearer sk-kept"
        Qiyu(tenant)  # the server encrypts with a key that it did not start with
        newest, *retired = file.read_text().split()
        assert len(retired) == 2 and stat.S_IMODE(file.stat().st_mode) == 0o600

        lost = site.run("rotatekey", MEOW_ENCRYPTION_KEY="next", MEOW_OLD_ENCRYPTION_KEYS=",".join(retired))
        assert lost.returncode == 1 and f"qiyu.Connection.app_secret {qiyu.connection_id} of tenant" in lost.stderr
        moved = site.run("rotatekey", MEOW_ENCRYPTION_KEY="next", MEOW_OLD_ENCRYPTION_KEYS=newest)
        assert moved.returncode == 0 and "again: 3." in moved.stdout


def test_an_edit_made_during_rotation_is_kept(tenant, configure, monkeypatch):
    Qiyu(tenant)
    rows, reveal = tenant.rows(Connection), Secret.reveal
    configure(ENCRYPTION_KEY_FILE=None, ENCRYPTION_KEY="old")  # which reads no other test's secrets
    first, edited = Secret.of("first"), Secret.of("edited")
    rows.update(app_secret=first)

    def edit_once_read(secret):
        if secret not in (first, edited):
            raise rotation.UnreadableSecretError  # else this process's cache could read them
        rows.filter(app_secret=first).update(app_secret=edited)
        return reveal(secret)

    configure(ENCRYPTION_KEY="new", OLD_ENCRYPTION_KEYS=("old",))
    monkeypatch.setattr(Secret, "reveal", edit_once_read)
    assert rotation.encrypt_again().rotated == 1
    assert current_key().decrypt(rows.get().app_secret.ciphertext) == b"edited"
