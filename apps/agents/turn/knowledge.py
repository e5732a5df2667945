"""A turn's use of the knowledge base."""

from apps.agents.models import Turn
from apps.agents.turn.record import TurnRecord
from apps.knowledge.search.retrieval import search, word_for_word


async def consult(record: TurnRecord) -> str | None:
    """Notes the passages to cite. Returns the answer, if it needs no model or there is none."""
    request = record.request
    if request.scope is None:
        return None
    if not request.question.images and (faq := word_for_word(request.equal_faqs)):
        record.knowledge, record.passages = Turn.Knowledge.VERBATIM, [faq]
        return faq.faq_answer
    earlier = [exchange.question for exchange in request.history]
    findings = await search(request.scope, request.question.text, request.equal_faqs, earlier)
    record.passages = findings.cited
    if not record.passages:
        record.knowledge = "" if findings.is_small_talk else Turn.Knowledge.MISS
        return None
    record.knowledge = Turn.Knowledge.HIT
    if request.channels:
        return None
    # A near FAQ's text starts with its own question, so the visitor sees what the answer is to.
    record.passages = record.passages[:1]
    return record.passages[0].text
