"""Tenant scoping that fails closed.

`Model.objects` runs nothing until `for_tenant` has named a tenant. Code that must cross tenants says so with
`Model.objects.across_tenants()`, which is the one name to search for. No ambient state is involved, so threads,
tasks and streaming generators cannot lose or mix up a scope.
"""

from collections.abc import Iterable
from typing import Any, Self, TypeVar
from uuid import UUID

from django.db import models
from django.db.models.sql import Query

from apps.common.prepared import Slot

Model = TypeVar("Model", bound=models.Model)


class UnscopedQueryError(RuntimeError):
    pass


class _ScopedQuery(Query):
    scoped = False

    def require_scope(self) -> None:
        if not self.scoped and not self.is_empty():
            raise UnscopedQueryError(f"{self.model} was queried without for_tenant() or across_tenants()")

    def get_compiler(self, *args: Any, **kwargs: Any) -> Any:
        self.require_scope()
        return super().get_compiler(*args, **kwargs)

    def chain(self, klass: Any = None) -> Any:
        if klass is not None:  # becoming an UPDATE, which leaves this class behind
            self.require_scope()
        return super().chain(klass)

    def combine(self, rhs: Any, connector: Any) -> None:
        self.scoped = self.scoped and getattr(rhs, "scoped", False)
        super().combine(rhs, connector)


class ScopedQuerySet(models.QuerySet[Model]):
    query: _ScopedQuery

    def __init__(self, model: Any = None, query: Any = None, using: Any = None, hints: Any = None) -> None:
        super().__init__(model, query or _ScopedQuery(model), using, hints)

    def for_tenant(self, tenant_id: UUID | Slot) -> Self:
        if not isinstance(tenant_id, UUID | Slot):
            raise UnscopedQueryError(f"{tenant_id!r} is not a tenant's id")
        return self.across_tenants().filter(tenant_id=tenant_id)

    def across_tenants(self) -> Self:
        queryset = self.all()
        queryset.query.scoped = True
        return queryset

    def delete(self) -> tuple[int, dict[str, int]]:
        self.query.require_scope()
        return super().delete()

    def bulk_update(self, objs: Iterable[Model], *args: Any, **kwargs: Any) -> int:
        self.query.require_scope()
        return super().bulk_update(objs, *args, **kwargs)


class ScopedManager(models.Manager[Model]):
    queryset_class: type[ScopedQuerySet[Any]] = ScopedQuerySet

    def get_queryset(self) -> ScopedQuerySet[Model]:
        queryset = self.queryset_class(self.model, using=self._db)
        # A related manager, such as `app.keys`, is confined by the row that it starts from.
        return queryset.across_tenants() if hasattr(self, "instance") else queryset

    def for_tenant(self, tenant_id: UUID | Slot) -> ScopedQuerySet[Model]:
        return self.get_queryset().for_tenant(tenant_id)

    def across_tenants(self) -> ScopedQuerySet[Model]:
        return self.get_queryset().across_tenants()
