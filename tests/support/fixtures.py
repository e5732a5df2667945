"""The fixtures of every test. `tests/conftest.py` loads them once Django is set up."""

import asyncio
from contextlib import ExitStack

import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import connections
from django.test import override_settings

from apps.common import outbound
from tests.support.deployment import Deployment
from tests.support.mock_server import MockServer
from tests.support.model import ScriptedModel
from tests.support.shared import SHARED, model_settings
from tests.support.tenants import TenantApi


@pytest.fixture(scope="session")
def shared(pytestconfig):
    return pytestconfig.stash[SHARED]


@pytest.fixture(scope="session")
def server(shared):
    """The shared `meow serve`, with a worker. Django's models in this process read and write its database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PBKDF2PasswordHasher, "iterations", 1)  # else each new tenant's password takes 0.3 s
        yield shared.deployment.start(worker=True, **shared.variables_to_ignore())
    connections.close_all()


@pytest.fixture
def platform(shared):
    """The platform's model, with nothing scripted or recorded."""
    return shared.platform.reset()


@pytest.fixture
def search(shared):
    """The search service."""
    return shared.search.reset()


@pytest.fixture
def proxy(shared):
    return shared.proxy


@pytest.fixture
def own():
    """A model for `tenant.use_provider(own)`."""
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def mock():
    with MockServer() as mock_server:
        yield mock_server


@pytest.fixture
def new_tenant(server, platform, search):
    """Makes a tenant on the shared server from `Tenant`'s fields, and gives a client with its key.

    A traceback in the server's log then fails the test: a turn's bug would otherwise pass for a friendly error.
    """
    logged = len(server.log)
    yield lambda **fields: TenantApi.new(server.url, **fields)
    assert "Traceback" not in server.log[logged:], server.log[logged:]


@pytest.fixture
def tenant(new_tenant):
    return new_tenant()


@pytest.fixture(scope="module")
def deploy():
    """Makes a `Deployment` from settings, not yet started, that lasts for the module. Each start costs seconds."""
    with ExitStack() as deployments:
        yield lambda **settings: deployments.enter_context(Deployment(**settings))


@pytest.fixture(scope="session")
def tight_server(shared):
    """A server whose deadlines and caps are within a test's reach."""
    with Deployment(
        **model_settings(shared.platform),
        MEOW_SEARCH_PROVIDER="bocha",
        MEOW_SEARCH_URL=shared.search.url,
        MEOW_SEARCH_API_KEY="search-key",
        MEOW_FIRST_TOKEN_TIMEOUT=1,
        MEOW_TOKEN_GAP_TIMEOUT=1,
        MEOW_TURN_TIMEOUT=3,
        MEOW_TOOL_TIMEOUT=1,
        MEOW_CHANNEL_PAUSE=1,
        MEOW_KEEP_ALIVE_INTERVAL=0.1,
        MEOW_MAX_TENANT_STREAMS=2,
        MEOW_MAX_STREAMS=3,
    ) as deployment:
        deployment.tenant = deployment.start().create_tenant()
        yield deployment


@pytest.fixture
def tight_tenant(tight_server, platform, search):
    """The one standing tenant of `tight_server`, on the platform's channel."""
    tight_server.tenant.request("DELETE", "/v1/provider")
    return tight_server.tenant


@pytest.fixture
def configure():
    """Changes Django's settings for one test, in this process only."""
    with ExitStack() as overrides:
        yield lambda **settings: overrides.enter_context(override_settings(**settings))


@pytest.fixture
def run_async():
    with asyncio.Runner() as runner:
        yield runner.run
        runner.run(outbound.close_sessions())
