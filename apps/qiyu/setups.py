"""A connection's and a robot's settings, read afresh for each call, and what they make of a hand-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
from django.db import models

from apps.common.encryption import Secret
from apps.common.prepared import PreparedQuery, Slot
from apps.qiyu.formats.filters import Format
from apps.qiyu.models import AFTER_HOURS_MESSAGE, TRANSFER_MESSAGE, Card, Connection, Robot
from apps.qiyu.policy import Group, Rule, Shift, is_open


class Account(NamedTuple):
    connection_id: Annotated[UUID, "id"]
    tenant_id: UUID
    app_secret: Secret
    trusts_visitor_ids: bool
    suspended: Annotated[bool, "tenant__suspended"]
    timezone: Annotated[str, "tenant__timezone"]


@dataclass(frozen=True, slots=True)
class RobotSetup:
    """The defaults are those of a robot that nobody has set up."""

    app_id: UUID | None = None
    enabled: bool = True
    format: Format = "plain"
    group_id: int = 0
    transfer_message: str = TRANSFER_MESSAGE
    groups: Sequence[Group] = ()
    default_keywords: bool = True
    rules: Sequence[Rule] = ()
    miss_limit: int = 0
    hours: Sequence[Shift] = ()
    after_hours_message: str = AFTER_HOURS_MESSAGE
    transfer_after_hours: bool = False
    has_cards: bool = False

    def is_staffed(self, timezone: str) -> bool:
        return self.transfer_after_hours or is_open(self.hours, datetime.now(ZoneInfo(timezone)))


_RobotRow: Any = NamedTuple("_RobotRow", [(name, Any) for name in RobotSetup.__slots__])  # type: ignore[misc]

_ACCOUNT = PreparedQuery(
    Account, lambda: Connection.objects.across_tenants().filter(token=Slot("token", models.CharField()))
)
_ROBOT = PreparedQuery(
    _RobotRow,
    lambda: (
        Robot.objects.for_tenant(Slot("tenant"))
        .filter(connection_id=Slot("connection"), robot_id=Slot("robot", models.BigIntegerField()))
        .annotate(has_cards=models.Exists(Card.objects.for_tenant(Slot("tenant"))))
    ),
)

# Trusted only while the database is down, so that a visitor can still be handed to the right people.
_last_accounts: dict[str, Account] = {}
_last_robots: dict[tuple[UUID, int], RobotSetup] = {}


def load_account(token: str) -> Account | None:
    if account := _ACCOUNT.first(token=token):
        _last_accounts[token] = account
    else:
        _last_accounts.pop(token, None)
    return account


def load_robot(account: Account, robot_id: int) -> RobotSetup:
    row = _ROBOT.first(tenant=account.tenant_id, connection=account.connection_id, robot=robot_id)
    if row is None:
        _last_robots.pop((account.connection_id, robot_id), None)
        return RobotSetup()
    robot = _last_robots[account.connection_id, robot_id] = msgspec.convert(row._asdict(), RobotSetup)
    return robot


def last_known_account(token: str) -> Account | None:
    return _last_accounts.get(token)


def last_known_robot(account: Account, robot_id: int) -> RobotSetup:
    return _last_robots.get((account.connection_id, robot_id), RobotSetup())
