"""What deleted tenants leave on a node's disk."""

import shutil
from collections.abc import Set
from uuid import UUID

from django.conf import settings

from apps.common.ids import parse_id


def remove_index_folders(tenant_ids: Set[UUID]) -> None:
    """Of every process and every version on this node."""
    for folder in settings.INDEX_DIR.glob("*/*.*") if tenant_ids else ():
        if parse_id(folder.name.partition(".")[0]) in tenant_ids:
            shutil.rmtree(folder, ignore_errors=True)  # a server may have it open
