"""Multipart forms that bring knowledge."""

import re
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError

from apps.common.api import UploadParser

_UNDECODED = re.compile(r"[\ud800-\udfff\ufffd]")


class OneFileParser(UploadParser):
    """Refuses what Django would silently drop or garble: a second file, and a field in another encoding."""

    def parse(self, *args: Any, **kwargs: Any) -> Any:
        form = super().parse(*args, **kwargs)
        files = [file for _name, files in form.files.lists() for file in files]
        if len(files) > 1:
            raise ParseError(_("The form has too many parts. Send one file at a time."))
        if any(_UNDECODED.search(text) for text in form.data.values()):
            raise ParseError(_("The form's fields must be text in UTF-8."))
        return form
