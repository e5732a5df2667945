"""The values in a FAQ sheet's cells, in the ways that people spell them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _


class CellError(Exception):
    """Its text is a sentence for the user."""


_YES = {*"yes y true t 1 1.0 on enabled enable active ✓ ✔ √ ☑ ✅".split()}
_YES |= {*"是 是的 对 對 真 开 開 开启 開啟 启用 啟用 已启用 已啟用 有效 生效".split()}
_NO = {*"no n false f 0 0.0 off disabled disable inactive ✗ ✘ × ❌".split()}
_NO |= {*"否 不 不是 假 关 關 关闭 關閉 停用 禁用 已停用 已禁用 未启用 未啟用 不启用 不啟用 无效 無效 失效".split()}
_NO_DATE = {*"- -- — / n/a none never forever 无 無 不限 永久 长期 長期 永久有效 长期有效 長期有效".split(), ""}

_SEPARATOR = r"[\n|｜;；]|##"
_PHRASING = re.compile(rf'[^\S\n]*"((?:[^"]|"")*+)"[^\S\n]*(?:{_SEPARATOR}|\Z)|(.*?)(?:{_SEPARATOR}|\Z)')

_MONTHS = "january february march april may june july august september october november december".split()
_DAY = re.compile(
    r"(?:(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?) ?[日号號]?"
    r"|(?P<packed>\d{8})"
    r"|(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<last>\d{4})"
    r"|(?:(?P<before>\d\d?)(?:st|nd|rd|th)?[- ])?(?P<name>[a-z]{3,9})\.?[- ]"
    r"(?:(?P<after>\d\d?)(?:st|nd|rd|th)?,? )?(?P<named_year>\d{4}))"
    r"(?:(?:[t ,]+|(?<=[日号號 ]))(?P<clock>.+))?"
)
_CLOCK = re.compile(
    r"(?P<half>上午|下午|晚上)? ?(?P<hour>\d\d?)[:点點时時](?:(?P<minute>\d\d?)分?)?"
    r"(?::?(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?秒?)? ?(?P<suffix>am|pm)? ?(?P<offset>z|utc|[-+][\d:]{2,8})?"
)


def yes_or_no(text: str, default: bool) -> bool:
    word = _folded(text).rstrip("\ufe0f")
    if word and word not in _YES and word not in _NO:
        raise CellError(_("“%(value)s” is neither yes nor no.") % {"value": text[:50]})
    return word in _YES if word else default


def split_phrasings(text: str) -> list[str]:
    parts = (quoted.replace('""', '"') or bare for quoted, bare in _PHRASING.findall(text))
    return [phrasing for part in parts if (phrasing := part.strip())]


def join_phrasings(phrasings: Iterable[str]) -> str:
    """One on each line, in quotes if it holds a separator."""
    return "\n".join(
        '"' + phrasing.replace('"', '""') + '"' if re.search(f'{_SEPARATOR}|^"', phrasing) else phrasing
        for phrasing in phrasings
    )


def read_moment(text: str, zone: ZoneInfo, *, is_end: bool) -> datetime | None:
    """A date alone starts with its day, or ends at the midnight after it."""
    folded = _folded(text)
    if folded in _NO_DATE:
        return None
    try:
        if not (match := _DAY.fullmatch(folded)):
            raise ValueError(text)
        midnight = datetime.combine(_day(match), time(), zone)
        moment = _at(midnight, match["clock"]) if match["clock"] else midnight + timedelta(days=is_end)
        moment.astimezone(UTC)  # it must be storable
    except OverflowError:
        if is_end and folded.startswith("9999"):  # how databases write "never"
            return None
        raise _not_a_date(text) from None
    except ValueError:
        raise _not_a_date(text) from None
    return moment


def write_moment(moment: datetime | None, zone: ZoneInfo, *, is_end: bool) -> str:
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    if local.fold:  # the hour that comes twice when clocks go back
        return local.isoformat(" ")
    if local.time() == time():
        return (local.date() - timedelta(days=is_end)).isoformat()
    return local.replace(tzinfo=None).isoformat(" ")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _not_a_date(text: str) -> CellError:
    return CellError(_("“%(value)s” is not a date. Write it like 2027-01-31.") % {"value": text[:50]})


def _day(match: re.Match[str]) -> date:
    if match["year"]:
        return date(int(match["year"]), int(match["month"]), int(match["day"]))
    if match["packed"]:
        return date.fromisoformat(match["packed"])
    if match["name"]:
        month = [name.startswith(match["name"]) for name in _MONTHS].index(True) + 1
        return date(int(match["named_year"]), month, int(match["before"] or match["after"] or 0))
    month, day = sorted((int(match["first"]), int(match["second"])))
    if month < day <= 12:
        message = _("In “%(value)s”, either number could be the month. Write the year first, like 2027-01-31.")
        raise CellError(message % {"value": match[0][:50]})
    return date(int(match["last"]), month, day)


def _at(midnight: datetime, clock: str) -> datetime:
    if not (match := _CLOCK.fullmatch(clock)):
        raise ValueError(clock)
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if (half := match["half"] or match["suffix"]) and hour <= 12:
        hour = 24 if (half, hour) == ("晚上", 12) else hour % 12 + (0 if half in ("am", "上午") else 12)
    if offset := match["offset"]:
        midnight = midnight.replace(tzinfo=UTC if offset.isalpha() else time.fromisoformat(f"00:00{offset}").tzinfo)
    if (hour, minute, second) == (24, 0, 0):
        return midnight + timedelta(days=1)
    microsecond = int((match["fraction"] or "").ljust(6, "0")[:6])
    return midnight.replace(hour=hour, minute=minute, second=second, microsecond=microsecond)
