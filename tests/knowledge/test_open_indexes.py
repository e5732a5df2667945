"""More tenants than a process keeps indexes open for."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.knowledge import FAQS, found


def test_each_tenant_finds_what_it_just_saved_while_indexes_close_and_reopen(deploy):
    server = deploy(MEOW_OPEN_INDEXES=2).start()
    shops = [server.create_tenant(f"Shop {number}") for number in range(3)]

    def save_and_find(shop):
        ids = []
        for number in range(6):
            ids.append(shop.create(FAQS, question=f"Is PX{number:05} in stock?", answer="Yes.")["id"])
            assert [found(shop, f"PX{earlier:05}")[0] for earlier in range(number + 1)] == ids

    with ThreadPoolExecutor(len(shops)) as pool:
        list(pool.map(save_and_find, shops))
    assert "Traceback" not in server.log
