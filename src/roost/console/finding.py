"""One row of `roost doctor`."""

from typing import Literal

from msgspec import Struct

Status = Literal["ok", "warn", "fail", "skip"]  # `skip`: optional, and not set up


class Finding(Struct, frozen=True):
    status: Status
    detail: str
    fix: str | None = None
