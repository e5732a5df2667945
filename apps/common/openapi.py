from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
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


class ShapedFieldSchema(OpenApiSerializerFieldExtension):
    target_class = "apps.common.api.ShapedField"

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Any) -> dict[str, Any]:
        (schema,), parts = msgspec.json.schema_components(
            [self.target.shape], ref_template="#/components/schemas/{name}"
        )
        for name, part in parts.items():
            auto_schema.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name))
        return schema
