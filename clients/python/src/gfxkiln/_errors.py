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


class ExportError(GfxkilnError):
    """A model could not be exported. ``diagnosis`` has the cause, its owner and the operator at fault."""

    def __init__(self, diagnosis: dict[str, Any]) -> None:
        super().__init__(f"{diagnosis['summary']} {diagnosis['advice']}")
        self.diagnosis = diagnosis


class BuildError(GfxkilnError):
    """A build failed, is held, or has not ended in time. ``build`` is how it stands."""

    def __init__(self, build: dict[str, Any]) -> None:
        lines = [f"Build {build['id']} of {build['name']} is {build['state']}."]
        for target in build["targets"]:
            why, subject = (
                target["diagnosis"],
                f"  {target['module']} on {target['chip']}",
            )
            if why:
                lines.append(f"{subject}: {why['summary']} {why['advice']}")
                lines += [
                    f"    {offer['change']} {offer['consequence']} Run: {offer['command']}"
                    for offer in target["offers"]
                ]
            elif target["waitingFor"]:
                lines.append(f"{subject} waits for {target['waitingFor']}.")
        super().__init__("\n".join(lines))
        self.build = build
