"""REST views of documents and their chunks."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.common.api import JsonParser, LongTextField, Pages, UploadField
from apps.knowledge.actions import documents as actions
from apps.knowledge.api.forms import OneFileParser
from apps.knowledge.api.sources import AVAILABILITY, SourceFilterSerializer, SourceSerializer, SourceViewSet
from apps.knowledge.chunks import chunks_of
from apps.knowledge.contents import Content
from apps.knowledge.models import MAX_TITLE_CHARS, Chunk, Document
from apps.knowledge.problems import explain
from apps.knowledge.status import hold_back_unsearchable

_CONTENT = ("text", "file", "url")


class DocumentSerializer(SourceSerializer):
    title = serializers.CharField(required=False, allow_blank=True, max_length=MAX_TITLE_CHARS)
    text = LongTextField(required=False, write_only=True, help_text="Plain text or Markdown.")
    file = UploadField(required=False, write_only=True, help_text="In a multipart request.")
    url = serializers.CharField(
        required=False, allow_blank=True, max_length=2000, help_text="A public web page or file."
    )
    error = serializers.SerializerMethodField()
    warning = serializers.SerializerMethodField(help_text="What was left out of a document that is ready.")

    class Meta:
        model = Document
        fields = [
            *("id", "title", *_CONTENT, "filename", "size", "status", "progress", "error", "warning", "chunk_count"),
            *(*AVAILABILITY, "created_at", "updated_at"),
        ]

    def get_error(self, document: Document) -> str | None:
        return explain(document.problem) if document.status == Document.Status.FAILED else None

    def get_warning(self, document: Document) -> str | None:
        return explain(document.problem) if document.status == Document.Status.READY else None


class DocumentFilterSerializer(SourceFilterSerializer):
    status = serializers.ChoiceField(Document.Status.values, required=False)


class ChunkSerializer(serializers.ModelSerializer[Chunk]):
    seq = serializers.IntegerField(read_only=True)
    text = LongTextField()

    class Meta:
        model = Chunk
        fields = ["seq", "text"]


class _InOrder(Pages):
    ordering = "seq"


@extend_schema_view(list=extend_schema(parameters=[DocumentFilterSerializer]))
class DocumentViewSet(SourceViewSet):
    """POST and PUT take one of `text`, `file` and `url`. A replaced document answers until its new version is ready."""

    model = Document
    kind = Document.Kind.DOCUMENT
    serializer_class = DocumentSerializer
    filter_serializer = DocumentFilterSerializer
    parser_classes = (JsonParser, OneFileParser)

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        document = self.get_object()
        hold_back_unsearchable(self.actor.tenant_id, [document])
        return Response(self.get_serializer(document).data)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        documents = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        hold_back_unsearchable(self.actor.tenant_id, documents)
        return self.get_paginated_response(self.get_serializer(documents, many=True).data)

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        document = actions.add_document(self.actor, *self._changes_and_content())
        return Response(self.get_serializer(document).data, status=201)

    def update(self, request: Request, *args: Any, partial: bool = False, **kwargs: Any) -> Response:
        document, (changes, content) = self.get_object(), self._changes_and_content()
        # A client that sends back what it read does not mean the page to be fetched again.
        if partial and content in (Content(), Content(url=document.url)):
            actions.update_document(self.actor, document, changes)
        else:
            actions.replace_document(self.actor, document, changes, content)
        return Response(self.get_serializer(document).data)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Reads the content again. A web page is fetched again."""
        return Response(self.get_serializer(actions.retry_document(self.actor, self.get_object())).data)

    @extend_schema(responses=ChunkSerializer(many=True))
    @action(["get"], detail=True, serializer_class=ChunkSerializer, pagination_class=_InOrder)
    def chunks(self, request: Request, pk: str) -> Response:
        """The chunks that answer now."""
        page = self.paginate_queryset(chunks_of(self.get_object()).only("seq", "text"))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @action(
        ["get", "patch", "delete"],
        detail=True,
        url_path=r"chunks/(?P<seq>[0-9]{1,9})",
        serializer_class=ChunkSerializer,
    )
    @extend_schema(methods=["GET"], operation_id="kb_documents_chunk_retrieve")
    def chunk(self, request: Request, pk: str, seq: int) -> Response:
        """An edit lasts until the document is replaced or read again."""
        document = self.get_object()
        if request.method == "DELETE":
            actions.delete_chunk(self.actor, document, int(seq))
            return Response(status=204)
        if request.method == "PATCH":
            actions.edit_chunk(self.actor, document, int(seq), self.validated_body()["text"])
        return Response(self.get_serializer(chunks_of(document).get(seq=seq)).data)

    def _changes_and_content(self) -> tuple[dict[str, Any], Content]:
        # Partial, because in a form DRF takes a flag that is left out for false.
        changes = self.validated_body(partial=True)
        for name in ("title", "url"):
            if not changes.get(name):
                changes.pop(name, None)
        return changes, Content(**{name: changes.pop(name, None) for name in _CONTENT})
