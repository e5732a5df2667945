"""Points this process's Django at the shared server's database, before any test imports a model.

The fixtures are in `tests/support/fixtures.py`. Optional variables:

- `TEST_DATABASE_URL`: a PostgreSQL role that may create databases. Each server gets a fresh one.
- `TEST_REDIS_URL`: a Redis for tests alone. Its databases 1 to 15 are emptied.
- `TEST_REAL_MODEL_URL`, `TEST_REAL_MODEL`, `TEST_REAL_MODEL_KEY`: see `tests/commands/test_real_model.py`.
"""

import os
from contextlib import ExitStack

import django
import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")
settings.register_profile("meow", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("meow")


def pytest_configure(config):
    from tests.support.deployment import is_developer_setting
    from tests.support.shared import SHARED, Shared

    resources = ExitStack()
    config.add_cleanup(resources.close)
    shared = config.stash[SHARED] = Shared.open(resources)
    for name in filter(is_developer_setting, list(os.environ)):
        del os.environ[name]
    os.environ.update(shared.deployment.settings, DJANGO_SETTINGS_MODULE="meow.settings")
    django.setup()
    config.pluginmanager.import_plugin("tests.support.fixtures")
    config.pluginmanager.import_plugin("tests.support.console")
