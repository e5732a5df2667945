from typing import Any

from drf_spectacular.openapi import AutoSchema
from rest_framework import serializers


class ErrorSerializer(serializers.Serializer[Any]):
    error = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        # Declared here because `fields` is also an attribute of every serializer.
        by_field = serializers.DictField(child=serializers.ListField(child=serializers.CharField()), required=False)
        return {**super().get_fields(), "fields": by_field}


class SchemaWithErrors(AutoSchema):
    """Adds the shared error shape to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            schema = self.resolve_serializer(ErrorSerializer(), "response").ref
            content = {"application/json": {"schema": schema}}
            operation["responses"]["default"] = {"description": "A refusal, with its cause.", "content": content}
        return operation
