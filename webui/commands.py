"""`sdr serve`."""

import os
import secrets
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option
from sdr.commands import Command, model_option

if TYPE_CHECKING:
    from indexer.archive import Archive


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
    from indexer.voice.form_files import read_form
    from webui.api.voice import Listener
    from webui.app import create_app
    from webui.security import Access, is_loopback
    from webui.server import create_server, listening_sockets

    archive.search("你好")  # fails now if there is no archive; spares the first user a wait
    sockets, password = listening_sockets(host, port), os.environ.get("SDR_PASSWORD")
    if not is_loopback(host):
        trusted += (host, socket.gethostname())
    if trusted and not password:  # a trusted name means that others reach it, if only by a proxy
        password = secrets.token_urlsafe(12)
        click.echo(f"Password: {password}  (with any user name; SDR_PASSWORD sets your own)")
    listener = Listener(model, read_form(form) if form else None)
    server = create_server(create_app(archive, Access(password, trusted), listener), sockets)
    shown = f"[{host}]" if ":" in host else host
    click.echo(f"Serving http://{shown}:{server.effective_port}/  (Ctrl-C stops)")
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
