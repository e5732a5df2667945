"""The ASGI entry point. The few paths that stream go to a slim handler, and the rest to stock Django."""

import gc
import os

import django
from channels.routing import ProtocolTypeRouter
from channels.security.websocket import WebsocketDenier
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "meow.settings")
django.setup(set_prefix=False)

# These need the apps, which the line above loads.
from apps.common import outbound  # noqa: E402
from apps.common.edge import Application, Edge, Handler, Receive, Scope, Send  # noqa: E402
from apps.common.streaming import StreamingHandler  # noqa: E402
from meow.urls import streaming_urlpatterns  # noqa: E402

stock_handler = Handler()
slim_handler = StreamingHandler(streaming_urlpatterns)


def route(path: str) -> tuple[Application, int]:
    if slim_handler.match(path):
        return slim_handler, settings.MAX_TURN_BYTES
    return stock_handler, settings.MAX_REQUEST_BYTES


async def lifespan(scope: Scope, receive: Receive, send: Send) -> None:
    await receive()
    await send({"type": "lifespan.startup.complete"})
    await receive()
    await outbound.close_sessions()
    await send({"type": "lifespan.shutdown.complete"})


application = ProtocolTypeRouter({"http": Edge(route), "websocket": WebsocketDenier.as_asgi(), "lifespan": lifespan})

# All that is loaded so far lives as long as the process, and open streams are many small objects that live long too.
# Walking them again and again would pause every stream.
gc.freeze()
gc.set_threshold(10_000, 20, 20)
