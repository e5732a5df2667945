"""What the tests of business tools share."""

import re
from pathlib import Path

ORDER_ID = {"name": "order_id", "required": True}


def add_tool(tenant, shop, path="/orders", **fields):
    defaults = {"name": "orders", "description": "The visitor's orders.", "url": shop.url + path}
    return tenant.create("/v1/tools", **defaults | fields)


def manual_examples(language):
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", manual, re.DOTALL)
