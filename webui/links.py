"""Addresses that templates build from the present one."""

from urllib.parse import urlencode

from flask import request


def here(**changes: object) -> str:
    """This page from its list's start, with some parameters changed; None takes one away."""
    given = {**request.args.to_dict(), "offset": None, **changes}
    query = urlencode({name: value for name, value in given.items() if value is not None})
    return request.script_root + request.path + (f"?{query}" if query else "")
