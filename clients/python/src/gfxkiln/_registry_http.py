"""Requests to one registry or web server. It logs in when it is asked to, and shows the login to that host alone."""

import json
import re
import urllib.error
import urllib.request
from http.client import HTTPResponse
from urllib.parse import urlencode, urljoin, urlsplit

from gfxkiln._errors import GfxkilnError, IntegrityError, TokenError, UnavailableError
from gfxkiln._logins import TOKEN_USER, config_file, login_of

_SILENCE_SECONDS = 60
_MAX_TOKEN_BYTES = 1 << 20


class RegistryHttp:
    def __init__(self, base: str) -> None:
        self._base = base
        self._host = urlsplit(base).netloc
        self._authorization: str | None = None

    def get(self, path: str, headers: dict[str, str]) -> HTTPResponse | None:
        """None for a 404. A connection that fails is an OSError or an HTTPException."""
        try:
            try:
                return self._open(path, headers)
            except urllib.error.HTTPError as refusal:
                if refusal.code != 401 or urlsplit(refusal.url).netloc != self._host:
                    raise
                with refusal:
                    self._authorization = self._log_in(
                        refusal.headers.get("WWW-Authenticate", "")
                    )
                return self._open(path, headers)
        except urllib.error.HTTPError as refusal:
            with refusal:
                if refusal.code == 404:
                    return None
                raise self._explain(path, refusal.code) from None

    def _open(self, path: str, headers: dict[str, str]) -> HTTPResponse:
        url = urljoin(self._base, path)
        if urlsplit(url)[:2] != urlsplit(self._base)[:2]:
            raise IntegrityError(
                f"{self._host} pointed to another host for a listing, which is not followed."
            )
        return _send(urllib.request.Request(url, headers=headers), self._authorization)

    def _log_in(self, challenge: str) -> str | None:
        """Answers with the password, or with the token that the challenge's authority gives for it."""
        login = login_of(self._host)
        basic = login.basic() if login else None
        asked = {
            name.lower(): value
            for name, value in re.findall(r'(\w{1,20})="([^"]*)"', challenge)
        }
        if not challenge.lower().startswith("bearer") or "realm" not in asked:
            return basic
        realm = asked["realm"]
        if urlsplit(realm).scheme not in ("https", urlsplit(self._base).scheme):
            raise IntegrityError(
                f"{self._host} wants its login sent to {realm} with no TLS, so it was not sent."
            )
        query = [("scope", scope) for scope in asked.get("scope", "").split()]
        query += [("service", asked["service"])] if "service" in asked else []
        if login and login.user == TOKEN_USER:
            query += [
                ("client_id", "gfxkiln"),
                ("grant_type", "refresh_token"),
                ("refresh_token", login.secret),
            ]
            answer = _send(
                urllib.request.Request(realm, urlencode(query).encode()), None
            )
        else:
            answer = _send(
                urllib.request.Request(
                    realm + ("&" if "?" in realm else "?") + urlencode(query)
                ),
                basic,
            )
        with answer:
            granted = json.loads(answer.read(_MAX_TOKEN_BYTES))
        return f"Bearer {granted.get('token') or granted['access_token']}"

    def _explain(self, path: str, status: int) -> GfxkilnError:
        if status in (401, 403):
            cause = (
                f"refused the login from {config_file()} for this"
                if login_of(self._host)
                else f"needs a login, and {config_file()} has none for it"
            )
            return TokenError(
                f"{self._host} {cause}. Log in with `docker login {self._host}`."
            )
        kind = UnavailableError if status >= 500 or status == 429 else IntegrityError
        return kind(f"{self._host} answered {path} with HTTP {status}.")


def _send(request: urllib.request.Request, authorization: str | None) -> HTTPResponse:
    if authorization:
        # A download may be redirected to an object store, which must not see the login.
        request.add_unredirected_header("Authorization", authorization)
    response: HTTPResponse = urllib.request.urlopen(request, timeout=_SILENCE_SECONDS)
    return response
