def test_a_refused_form_keeps_what_was_typed_and_says_why(tenant, browse):
    editor = browse(tenant, "editor")
    assert editor.submit("/console/collections/add/", name="售后")
    assert not editor.submit("/console/collections/add/", name="售后")
    assert 'value="售后"' in editor.last.text and "You already have one with this name." in editor.last.text
    (collection,) = tenant.get("/v1/kb/collections")["results"]
    assert tenant.get("/v1/audit")["results"][0]["actor"] == editor.user.username
    assert editor.submit(f"/console/collections/{collection['id']}/delete/")
    assert tenant.get("/v1/kb/collections")["results"] == []


def test_in_a_browser(tenant, open_page):
    page = open_page(tenant.owner.user)
    page.goto("/console/collections/add/")
    page.fill("[name=name]", "<script>alert(1)</script>")
    page.get_by_role("button", name="保存", exact=True).click()
    page.get_by_role("link", name="<script>alert(1)</script>").wait_for()
