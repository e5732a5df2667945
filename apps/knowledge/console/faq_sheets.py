"""The pages that import and export FAQs. The browser keeps the file between the preview and the import."""

from dataclasses import asdict
from typing import Literal
from zoneinfo import ZoneInfo

from django import forms
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.translation import gettext as _

from apps.common.spreadsheets import spreadsheet_response
from apps.knowledge.actions.faq_import import RowReport, export_faqs, import_faqs, read_faq_rows
from apps.knowledge.console.sources import collection_field, collections_of, for_script, upload_limits
from apps.knowledge.faq_sheets import FaqRow, export_table
from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.rows import ConsoleAdmin, subpage


class ImportForm(forms.Form):
    file = forms.FileField(allow_empty_file=True)
    confirmed = forms.BooleanField(required=False)


class SheetPages(ConsoleAdmin):
    @subpage("import/", read=Role.EDITOR)
    def import_sheet(self, request: ConsoleRequest) -> HttpResponse:
        actor = request.member.actor
        if request.method != "POST":
            context = {"collections": collections_of(actor.tenant_id), **upload_limits()}
            return self.render(request, "console/knowledge/faq_import.html", _("Import FAQs"), **context)
        form = ImportForm(request.POST, request.FILES)
        form.fields["collection"] = collection_field(actor.tenant_id)

        def run() -> list[RowReport]:
            collection, rows = (
                form.cleaned_data["collection"],
                read_faq_rows(actor.tenant_id, form.cleaned_data["file"]),
            )
            return import_faqs(actor, rows, collection and collection.id, preview=not form.cleaned_data["confirmed"])

        rows = [asdict(report) for report in for_script(form, run)]
        return JsonResponse({"rows": rows}, json_dumps_params={"ensure_ascii": False})

    @subpage("template/")
    def template(self, request: ConsoleRequest) -> HttpResponseBase:
        example = FaqRow(
            question=_("Example: how long does delivery take?"),
            phrasings=[_("When will my order arrive?"), _("How many days is shipping?")],
            answer=_("Replace this row with your own. Only the question and the answer are required."),
            verbatim=False,
            enabled=True,
        )
        table = export_table([example], ZoneInfo(request.member.tenant.timezone))
        return spreadsheet_response("xlsx", _("FAQ template"), *table)

    @subpage("export.xlsx")
    def export_xlsx(self, request: ConsoleRequest) -> HttpResponseBase:
        return self._export(request, "xlsx")

    @subpage("export.csv")
    def export_csv(self, request: ConsoleRequest) -> HttpResponseBase:
        return self._export(request, "csv")

    def _export(self, request: ConsoleRequest, kind: Literal["xlsx", "csv"]) -> HttpResponseBase:
        """All that the list's search and filters leave."""
        try:
            faqs = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            raise Http404 from None
        return export_faqs(request.member.tenant.id, faqs.prefetch_related(None), kind)
