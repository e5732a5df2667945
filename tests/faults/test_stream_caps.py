from tests.support.model import DEFAULT_REPLY, says
from tests.support.qiyu import Qiyu


def test_past_the_cap_on_streams_a_visitor_is_handed_off(tight_tenant, platform):
    qiyu = Qiyu(tight_tenant)
    platform.script(*[says(*["x", 0.1] * 50)] * 2)
    with tight_tenant.open_turn() as first, tight_tenant.open_turn() as second:
        next(first), next(second)
        assert qiyu.ask().types == ["TRANSFER_AGENT"]
    assert qiyu.hand_offs()[0]["reason"] == "limit"
    assert all(request.hung_up.wait(10) for request in platform.requests)
    assert qiyu.ask().answer == DEFAULT_REPLY
