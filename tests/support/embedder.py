"""A scripted server that speaks OpenAI's embeddings protocol."""

from tests.support.mock_server import MockServer, json_reply

# Words of one group mean the same, so a test can tell a match by vector from one by keyword.
_MEANINGS = (("kitten", "feline"), ("puppy", "canine"), ("parrot", "avian"))


def _vector(text):
    meanings = [float(any(word in text for word in group)) for group in _MEANINGS]
    return [*meanings, float(not any(meanings))]


class ScriptedEmbedder(MockServer):
    """`rule` sees each request's texts, and may give a reply in place of their vectors."""

    def __init__(self):
        super().__init__()
        self.settings = {"MEOW_EMBEDDING_BASE_URL": f"{self.url}/v1", "MEOW_EMBEDDING_MODEL": "first"}
        self.reset()

    def reset(self):
        self.rule = lambda texts: None
        return super().reset()

    @property
    def texts(self):
        return [text for request in self.requests for text in request.json["input"]]

    def vectors(self, texts, after=0):
        items = [{"index": index, "embedding": _vector(text)} for index, text in enumerate(texts)]
        return json_reply({"data": items[::-1]}, after=after)  # the protocol promises no order

    def answer(self, request):
        scripted, texts = super().answer(request), request.json["input"]
        return (self.rule(texts) or self.vectors(texts)) if scripted is self._default else scripted
