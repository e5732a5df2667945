import json

import pytest
from django.core.management import CommandError, call_command

from apps.tenants.models import Tenant, User


def test_createtenant_works_while_the_server_runs(server, platform):
    (line,) = server.run("createtenant", "喵喵 小铺", "--rate-limit", "0", "--json").stdout.splitlines()
    made = json.loads(line)
    assert made.keys() == {"tenant_id", "api_key", "username", "password"}
    assert server.api(made["api_key"]).ask().reply
    assert Tenant.objects.values_list("name", "rate_limit").get(pk=made["tenant_id"]) == ("喵喵 小铺", 0)
    assert User.objects.get(username=made["username"]).check_password(made["password"])


@pytest.mark.parametrize(("arguments", "named"), [([" "], "name"), (["Shop", "--rate-limit=-1"], "rate_limit")])
def test_createtenant_refuses_bad_input_and_makes_nothing(server, arguments, named):
    before = Tenant.objects.count(), User.objects.count()
    with pytest.raises(CommandError, match=named):
        call_command("createtenant", *arguments)
    assert (Tenant.objects.count(), User.objects.count()) == before


def test_no_migration_is_missing_and_the_system_checks_pass(server):
    call_command("makemigrations", "--check", "--dry-run")
    call_command("check", "--fail-level=WARNING")
