"""Logged-in users of the console and the staff admin: over plain HTTP, and in Chromium."""

import shutil

import pytest
from django.conf import settings
from django.test import Client

from apps.tenants.actions import add_member, create_login
from tests.support.browser import Browser
from tests.support.waiting import PATIENCE

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def session_of(user):
    """Spares each test the server's password hashing."""
    client = Client()
    client.force_login(user)
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def user_of(tenant, role):
    if role == "owner":
        return tenant.owner.user
    user = create_login(role).user
    add_member(tenant.actor, user, role)
    return user


@pytest.fixture
def browse(server):
    """`browse(tenant, role)` or `browse(user=…)` gives a logged-in `Browser`, in English."""
    browsers = []

    def open_browser(tenant=None, role="owner", user=None):
        browsers.append(browser := Browser(server.url))
        browser.user = user or user_of(tenant, role)
        browser.cookies.set(settings.SESSION_COOKIE_NAME, session_of(browser.user), domain="127.0.0.1")
        return browser

    yield open_browser
    for browser in browsers:
        browser.close()


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop in this thread
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def open_page(chromium, server):
    """`open_page(user)` gives a Playwright page, in Chinese. A script error or a request to another host fails."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"a request to {route.request.url}")
        route.abort()

    def new_page(user=None):
        contexts.append(context := chromium.new_context(base_url=server.url))
        context.set_default_timeout(PATIENCE * 1000)
        context.route(lambda url: not url.startswith((server.url, "data:", "blob:")), refuse)
        if user:
            context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session_of(user), "url": server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "dialog", lambda dialog: (dialog.type == "beforeunload" or faults.append(dialog.message), dialog.accept())
        )
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []
