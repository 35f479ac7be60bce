"""The logins of Docker's config.json, and of the credential helpers that it names."""

import base64
import json
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gfxkiln._errors import BadInputError, TokenError
from gfxkiln._files import setting

_HELPER_SECONDS = 60

TOKEN_USER = "<token>"
"""The user that stands for an identity token."""


@dataclass(frozen=True)
class Login:
    user: str
    secret: str = field(repr=False)

    def basic(self) -> str:
        return (
            "Basic " + base64.b64encode(f"{self.user}:{self.secret}".encode()).decode()
        )


def config_file() -> Path:
    return Path(setting("DOCKER_CONFIG") or Path.home() / ".docker") / "config.json"


def login_of(host: str) -> Login | None:
    """``host`` has its port, if it has one."""
    if not config_file().is_file():
        return None
    try:
        config = json.loads(config_file().read_bytes().strip() or "{}")
        helper = config.get("credHelpers", {}).get(host, config.get("credsStore"))
        stored = (
            _stored(entry)
            for key, entry in config.get("auths", {}).items()
            if re.sub(r"^https?://|/.*", "", key).lower() == host.lower()
        )
        helped = _ask(f"docker-credential-{helper}", host) if helper else None
        return helped or next(filter(None, stored), None)
    except (ValueError, KeyError, AttributeError, TypeError):
        # The error itself is left out, since it may quote a secret.
        raise BadInputError(
            f"{config_file()}, or its helper's answer, is not what Docker writes. Log in again."
        ) from None


def _stored(entry: Any) -> Login | None:
    if entry.get("identitytoken"):
        return Login(TOKEN_USER, entry["identitytoken"])
    user, _, secret = base64.b64decode(entry.get("auth", "")).decode().partition(":")
    user = user or entry.get("username")
    return Login(user, secret or entry.get("password", "")) if user else None


def _ask(helper: str, host: str) -> Login | None:
    program = None if "/" in helper else shutil.which(helper)
    if program is None:
        raise TokenError(
            f"{config_file()} names the credential helper {helper}, which is not on PATH."
        )
    try:
        answer = subprocess.run(
            [program, "get"],
            input=host.encode(),
            capture_output=True,
            timeout=_HELPER_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TokenError(
            f"{helper} did not answer in {_HELPER_SECONDS} seconds."
        ) from None
    # A helper fails when it has no login for the host.
    if answer.returncode != 0:
        return None
    login = json.loads(answer.stdout)
    return Login(login["Username"], login["Secret"])
