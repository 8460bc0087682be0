"""`sdr serve`."""

import logging
import os
import secrets
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option
from sdr.commands import Command, model_option
from sdr.common.errors import SdrError

if TYPE_CHECKING:
    from indexer.archive import Archive

THREADS = 8
# A browser keeps six connections open, so waitress's own limits would stall at 17 users.
CONNECTIONS = {"connection_limit": 300, "channel_timeout": 30, "cleanup_interval": 10}


def address_options(command: Command) -> Command:
    host = click.option("--host", default="127.0.0.1", help="Any other address needs a password.")
    return host(click.option("--port", type=click.IntRange(0, 65535), default=8000)(command))


def run_server(
    archive: "Archive",
    host: str,
    port: int,
    trusted: tuple[str, ...] = (),
    model: str | None = None,
    form: Path | None = None,
) -> None:
    import waitress

    from indexer.voice.form_files import read_form
    from webui.app import LARGEST_UPLOAD, create_app
    from webui.security import Access, is_loopback
    from webui.voice import Listener

    archive.search("你好")  # fails now if there is no archive; spares the first user a wait
    password = os.environ.get("SDR_PASSWORD")
    if not is_loopback(host):
        trusted += (host, socket.gethostname())
    if trusted and not password:  # a trusted name means that others reach it, if only by a proxy
        password = secrets.token_urlsafe(12)
        click.echo(f"Password: {password}  (with any user name; SDR_PASSWORD sets your own)")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = create_app(
        archive, Access(password, trusted), Listener(model, read_form(form) if form else None)
    )
    try:
        server = waitress.create_server(
            app,
            host=host,
            port=port,
            threads=THREADS,
            max_request_body_size=2 * LARGEST_UPLOAD,
            **CONNECTIONS,
        )
    except (OSError, ValueError) as error:
        raise SdrError(f"Cannot listen on {host} port {port}: {error}.") from error
    shown = f"[{host}]" if ":" in host else host
    click.echo(f"Serving http://{shown}:{getattr(server, 'effective_port', port)}/  (Ctrl-C stops)")
    server.run()


@click.command()
@archive_option
@address_options
@click.option("--trusted-host", "trusted", multiple=True, help="A name by which users reach it.")
@click.option("--form", type=Path, help="The form for spoken catalogue entries.")
@model_option
def serve(**options: Any) -> None:
    """Serve the web search and its JSON API."""
    run_server(**options)
