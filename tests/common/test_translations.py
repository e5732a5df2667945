import re

import polib

from tests.support.deployment import ROOT

CATALOGUE = ROOT / "locale/zh_Hans/LC_MESSAGES/django.po"


def texts(catalogue):
    return {
        (entry.msgctxt, entry.msgid): entry.msgstr_plural or entry.msgstr for entry in catalogue.translated_entries()
    }


def test_every_message_is_translated():
    entries = [entry for entry in polib.pofile(CATALOGUE.read_text()) if not entry.obsolete]
    assert entries
    assert [entry.msgid for entry in entries if not entry.translated()] == []  # a fuzzy one is not translated


def test_translations_keep_their_placeholders():
    for entry in polib.pofile(CATALOGUE.read_text()).translated_entries():
        for text in entry.msgstr_plural.values() or [entry.msgstr]:
            assert set(re.findall(r"%\(\w+\)", text)) == set(re.findall(r"%\(\w+\)", entry.msgid_plural or entry.msgid))


def test_the_compiled_catalogue_is_current():
    assert texts(polib.mofile(str(CATALOGUE.with_suffix(".mo")))) == texts(polib.pofile(CATALOGUE.read_text()))


def test_messages_are_chinese_by_default(tenant):
    for path, body in (("/v1/agent", {"text": "x" * 32_001}), ("/v1/apps", {"name": "a", "model": "unknown"})):
        message = tenant.request("POST", path, body, headers={"Accept-Language": ""}).json()["error"]
        assert re.search("[\u4e00-\u9fff]", message), message
