"""What can go wrong. Each message names the thing, the cause and the next step."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


class GfxkilnError(Exception):
    """The base of all that this package raises."""


class BadInputError(GfxkilnError):
    """An argument, a setting or a lock file is wrong."""


class IntegrityError(GfxkilnError):
    """What was served is not what was signed, or not what was asked for."""


class UnavailableError(GfxkilnError):
    """The service cannot be reached."""


class TokenError(GfxkilnError):
    """The service refused the token, or needs one."""


@dataclass(frozen=True)
class Rejected:
    """A bundle that does not fit, and why."""

    chip: str
    toolchain: str
    reason: str
    state: str | None = None
    manifest_sha256: str | None = None

    @staticmethod
    def all_in(answer: Any) -> list["Rejected"]:
        """Those that an answer or a miss of the service lists."""
        return [
            Rejected(
                one["chip"],
                one["toolchain"],
                one["reason"],
                one.get("state"),
                one.get("manifestSha256"),
            )
            for one in answer.get("rejected", [])
        ]


class NoFitError(GfxkilnError):
    """No bundle fits, or the machine's chip is not certain."""

    def __init__(self, message: str, rejected: Sequence[Rejected] = ()) -> None:
        super().__init__(message)
        self.rejected = tuple(rejected)
