import io

import docx
import pytest

from apps.knowledge.readers import ocr
from tests.knowledge.pages import picture_of, png
from tests.support.knowledge import DOCUMENTS, FAQS, RETURNS, import_faqs, ready, settled, upload


@pytest.mark.skipif(ocr.is_installed(), reason="the ocr extra reads the picture")
def test_a_document_with_unread_pictures_is_ready_with_a_warning(tenant):
    document = docx.Document()
    document.add_paragraph(RETURNS)
    for text in ("Kettle 99", "Teapot 59"):
        document.add_picture(png(picture_of(text)))
    document.save(saved := io.BytesIO())
    document_id = ready(tenant, upload(tenant, "a.docx", saved.getvalue()).json()["id"])
    warning = settled(tenant, document_id)["warning"]
    assert "2" in warning and "OCR" in warning
    tenant.patch(f"{DOCUMENTS}/{document_id}", text=RETURNS)
    assert settled(tenant, document_id)["warning"] is None


def test_a_sheet_with_one_validity_column_leaves_the_other_end(tenant):
    import_faqs(tenant, "问题,答案,生效时间,失效时间\n有活动吗,八折,2027-01-01,2027-01-31\n")
    import_faqs(tenant, "问题,答案,失效时间\n有活动吗,八折,2027-02-14\n")
    (faq,) = tenant.get(FAQS)["results"]
    assert (faq["valid_from"][:10], faq["valid_until"][:10]) == ("2027-01-01", "2027-02-15")
