"""What can go wrong. Each message names the thing, the cause and the next step."""

from collections.abc import Sequence
from dataclasses import dataclass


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


class NoFitError(GfxkilnError):
    """No bundle fits, or the machine's chip is not certain."""

    def __init__(self, message: str, rejected: Sequence[Rejected] = ()) -> None:
        super().__init__(message)
        self.rejected = tuple(rejected)
