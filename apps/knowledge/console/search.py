"""The search test: what a question finds, and what a turn would cite."""

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from apps.knowledge.console.sources import collections_of
from apps.knowledge.models import MAX_TITLE_CHARS
from apps.knowledge.search.retrieval import try_search
from apps.knowledge.status import status_of
from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.console import console
from apps.tenants.site.forms import PageForm

_SHOWN = 10


class SearchForm(PageForm):
    q = forms.CharField(
        label=_("A customer's question"),
        max_length=MAX_TITLE_CHARS,
        widget=forms.TextInput({"autofocus": True}),
    )


@console.page("search/", "search_test", write=Role.VIEWER)
def search_test(request: ConsoleRequest) -> HttpResponse:
    tenant_id = request.member.tenant.id
    form = SearchForm(request.GET if "q" in request.GET else None)
    if collections := collections_of(tenant_id):
        form.fields["collections"] = forms.ModelMultipleChoiceField(
            collections,
            required=False,
            label=_("Only in these collections"),
            widget=forms.CheckboxSelectMultiple,
            help_text=_("Tick none to search everything."),
        )
    passages = None
    if form.is_valid():
        chosen = frozenset(collection.id for collection in form.cleaned_data.get("collections", ()))
        passages = try_search(tenant_id, form.cleaned_data["q"], chosen or None, _SHOWN)
    return console.render(
        request,
        "console/knowledge/search.html",
        _("Search test"),
        intro=_("See what the agent would find for a question. No answer is written, and nothing is changed."),
        form=form,
        passages=passages,
        cited=sum(passage.relevant for passage in passages or ()),
        knowledge=status_of(tenant_id),
    )
