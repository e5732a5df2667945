"""The sample shop of `meow serve --demo`: a made-up seller of things for cats."""

import secrets

from apps.agents.actions import save_app
from apps.agents.models import App
from apps.knowledge.actions.documents import add_document
from apps.knowledge.actions.faqs import save_faq
from apps.knowledge.contents import Content
from apps.knowledge.models import Faq
from apps.qiyu.actions import save_card, save_connection, save_faq_card, save_robot
from apps.qiyu.models import Card, Connection, FaqCard, Robot
from apps.tenants.audit import Actor

QUESTION = "几天内可以退货？"
ROBOT_ID = 1001

_DOCUMENTS = {
    "退换货政策": """
# 退货
自签收次日起七天内，商品未使用且包装完整的，可以申请无理由退货。已拆封的猫粮和猫砂不支持无理由退货。

# 换货与保修
商品有质量问题的，十五天内免费换货，来回运费由本店承担。饮水机和喂食器保修一年。

# 退款
仓库收到退回的商品后，三个工作日内原路退款。
""",
    "配送说明": """
# 运费
订单满 59 元包邮，未满收取运费 6 元。新疆、西藏每单运费 18 元。

# 发货时间
每天 16:00 前付款的订单当天发货，之后的次日发货。默认发中通快递，一般两到四天送达。
""",
    "商品目录": """
| 型号 | 商品 | 规格 | 售价 |
|---|---|---|---|
| MM-101 | 小溪循环饮水机 | 2 升，静音水泵，三层滤芯 | 129 元 |
| MM-102 | 准点自动喂食器 | 4 升，每天最多六餐，断电可用电池 | 239 元 |
| MM-201 | 鸡肉全价猫粮 | 2 千克，一岁以上成猫适用 | 88 元 |
| MM-301 | 豆腐猫砂 | 6 升，可冲马桶 | 25 元 |
""",
    "Shipping and returns": """
# Shipping
Shipping is free on orders of 59 yuan or more, and 6 yuan otherwise. Orders paid by 16:00 leave the same day.

# Returns
You can return unused goods within seven days of delivery. Refunds take three working days.
""",
}
_FAQS = [
    {
        "title": "可以开发票吗",
        "phrasings": ["怎么开发票", "能开专票吗", "发票在哪里申请"],
        "answer": "可以。确认收货后，在订单详情页点“申请开票”，电子发票会在 24 小时内发到您的邮箱。",
    },
    {
        "title": "饮水机滤芯多久换一次",
        "phrasings": ["滤芯能用多久", "多久换滤芯"],
        "answer": "建议每 30 天换一次；家里有多只猫的话，每 20 天换一次。",
    },
]
_APP = {
    "name": "在线客服",
    "system_prompt": "你是喵喵小铺的客服喵喵，说话亲切、简洁。",
    "tools_enabled": ["calculator", "get_time"],
}
_PRODUCTS = [
    {"title": "小溪循环饮水机", "desc": "2 升，静音水泵", "price": "129", "action": 1},
    {"title": "准点自动喂食器", "desc": "4 升，每天最多六餐", "price": "239", "action": 1},
]
_BUTTONS = [{"title": text, "action": 1, "content": text} for text in ("运费是多少", "可以开发票吗", "转人工")]
_CARDS = [
    {
        "name": "热卖商品",
        "description": "访客想看看有什么可买时",
        "content": {"cards": [{"type": "product", "data": _PRODUCTS}]},
    },
    {
        "name": "常见问题菜单",
        "description": "访客不知道可以问什么时",
        "content": {
            "cards": [{"type": "rich", "content": "您可以问我："}, {"type": "button", "numInRow": 1, "data": _BUTTONS}]
        },
    },
    {
        "name": "购买滤芯",
        "content": {"cards": [{"type": "link", "content": "购买替换滤芯", "url": "https://example.com/filters"}]},
    },
]


def stock(actor: Actor) -> None:
    for title, text in _DOCUMENTS.items():
        add_document(actor, {"title": title}, Content(text=text))
    faqs = [save_faq(actor, Faq(tenant_id=actor.tenant_id), {**faq, "verbatim": True}) for faq in _FAQS]
    _open_robot(actor, filter_faq=faqs[1])


def _open_robot(actor: Actor, filter_faq: Faq) -> None:
    tenant_id = actor.tenant_id
    app = save_app(actor, App(tenant_id=tenant_id), _APP)
    best_sellers, menu, filters = (save_card(actor, Card(tenant_id=tenant_id), card) for card in _CARDS)
    save_faq_card(actor, FaqCard(tenant_id=tenant_id), {"faq_id": filter_faq.id, "card_id": filters.id})
    account = {"name": "示例七鱼账号", "app_secret": secrets.token_hex(16)}
    rules = [
        {"keywords": ["推荐", "热卖"], "reply": "这两款最受欢迎：", "card_id": str(best_sellers.id)},
        {"keywords": ["菜单", "帮助"], "match": "equals", "card_id": str(menu.id)},
        {"keywords": ["赔偿", "破损"], "reply": "很抱歉给您添麻烦了。", "transfer": True},
    ]
    connection = save_connection(actor, Connection(tenant_id=tenant_id), account)
    robot = {"connection_id": connection.id, "robot_id": ROBOT_ID, "app_id": app.id, "rules": rules}
    save_robot(actor, Robot(tenant_id=tenant_id), robot)
