import pytest
from django.core.exceptions import ValidationError

from apps.common import cache
from apps.tenants.throttle import Throttle
from tests.support.deployment import REDIS_URL
from tests.support.relay import Relay
from tests.support.waiting import eventually


@pytest.mark.skipif(not REDIS_URL, reason="needs Redis")
def test_log_ins_are_still_throttled_without_redis(configure):
    throttle = Throttle("guesses", attempts=2, minutes=1)
    with Relay(REDIS_URL) as relay:
        configure(CACHES={"default": {"BACKEND": "apps.common.cache.FallbackCache", "LOCATION": relay.url}})
        with relay.refused():
            throttle.count("someone")
            throttle.count("someone")
            with pytest.raises(ValidationError, match="1"):
                throttle.count("someone")
            assert cache.redis_is_down()
        eventually(lambda: not cache.redis_is_down())
