"""Who may ask, and from where."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; "
    "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _place(url: str) -> tuple[str, int | None]:
    """Host name and port, without the usual ports, which a proxy may add or drop."""
    try:
        parts = urlsplit(url)
        return parts.hostname or "", None if parts.port in (80, 443) else parts.port
    except ValueError:
        return "", None


@dataclass(frozen=True)
class Access:
    password: str | None = None
    hosts: tuple[str, ...] = ()  # trusted names besides this PC's loopback ones

    def guard(self, app: Flask) -> None:
        app.before_request(self._check)
        app.after_request(_protect)

    def _check(self) -> None:
        here = _place(f"//{request.headers.get('Host', '')}")
        # Another site can point its own name at this PC. It cannot do that with a bare address.
        named = here[0] in [host.lower() for host in self.hosts]
        if not (is_loopback(here[0]) or named or (self.password and _address(here[0]))):
            raise BadRequest("This host name is not trusted; start the server with --trusted-host.")
        if self.password and not _has_password(self.password):
            challenge = WWWAuthenticate("basic", {"realm": "sdr", "charset": "UTF-8"})
            raise Unauthorized(
                "The password is needed, with any user name.", www_authenticate=challenge
            )
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            # Browsers say where a write comes from. Programs say nothing, and are not at risk.
            site = request.headers.get("Sec-Fetch-Site", "none")
            origin = request.headers.get("Origin") or request.headers.get("Referer")
            if site != "same-origin" and (site != "none" or (origin and _place(origin) != here)):
                raise Forbidden("Another site may not change this archive.")


def _has_password(password: str) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        # A header arrives as Latin-1, in which some clients send it and others hide UTF-8.
        given = [token.strip(" ").encode(each, "replace") for each in ("latin-1", "utf-8")]
    else:
        given = [(request.authorization.password or "").encode()] if request.authorization else []
    wanted = password.encode("utf-8", "surrogateescape")
    return any(hmac.compare_digest(each, wanted) for each in given)


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    if response.mimetype == "text/html":
        response.cache_control.no_store = True  # or Back shows a page from before the user's edits
    response.vary.add("Accept-Language")
    return response
