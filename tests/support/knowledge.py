"""Steps that tests of the knowledge base share."""

from tests.support.waiting import eventually

DOCUMENTS, FAQS, COLLECTIONS = "/v1/kb/documents", "/v1/kb/faqs", "/v1/kb/collections"
RETURNS, ABOUT_RETURNS = "签收后七天内可以无理由退货。", "几天内可以退货？"
SHIPPING, ABOUT_SHIPPING = "订单满五十九元包邮，新疆运费十八元。", "新疆运费多少？"


def sections(count, text="Part {n} has the code PX{n:05}."):
    """Markdown that makes `count` chunks."""
    return "\n".join(f"# Item {n}\n{text.format(n=n)}\n" for n in range(count))


def settled(api, document_id):
    def probe():
        document = api.get(f"{DOCUMENTS}/{document_id}")
        return document["status"] in ("ready", "failed") and document

    return eventually(probe)


def ready(api, document_id):
    document = settled(api, document_id)
    assert (document["status"], document["progress"], document["error"]) == ("ready", 100, None)
    return document_id


def add(api, text=RETURNS, title="须知", **fields):
    """The id of a new document, once it is ready."""
    return ready(api, api.create(DOCUMENTS, title=title, text=text, **fields)["id"])


def upload(api, name, content, **data):
    return api.post_form(DOCUMENTS, data=data, files={"file": (name, content)})


def chunks(api, document_id):
    texts, page = [], {"next": f"{DOCUMENTS}/{document_id}/chunks?limit=500"}
    while page["next"]:
        page = api.get(page["next"])
        texts += [chunk["text"] for chunk in page["results"]]
    return texts


def find(api, query, **fields):
    return api.expect(200, "POST", "/v1/kb/search", {"query": query, **fields})["results"]


def found(api, query, **fields):
    return [passage["doc_id"] for passage in find(api, query, **fields)]


def import_faqs(api, content, name="faqs.csv", status=200, **data):
    content = content.encode() if isinstance(content, str) else content
    response = api.post_form(f"{FAQS}/import", data=data, files={"file": (name, content)})
    assert response.status_code == status, response.text
    return response.json()


def embedded(api, **patience):
    eventually(lambda: api.get("/v1/kb/status")["awaiting_vectors"] == 0, **patience)
