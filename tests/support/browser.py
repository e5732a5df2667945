"""Fills in Django's admin forms over HTTP."""

import httpx2

from tests.support.waiting import PATIENCE


class Browser(httpx2.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=PATIENCE, cookies={"django_language": "en"})

    def submit(self, path, **fields):
        """Whether the form was accepted: the admin redirects after a good one, and shows a bad one again."""
        assert self.get(path).status_code == 200
        response = self.last = self.post(path, data={**fields, "csrfmiddlewaretoken": self.cookies["csrftoken"]})
        assert response.status_code in (200, 302), response.text
        return response.status_code == 302

    def log_in(self, username, password, site="/admin/"):
        return self.submit(f"{site}login/", username=username, password=password)
