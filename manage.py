#!/usr/bin/env python
"""The `sdr` command."""

import contextlib
import gc
import io
import os
import sys
from collections import UserDict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

import click

from sdr import SdrError, __version__
from sdr.common.errors import plain

INTERRUPTED = 130
# They are named and not imported, so that a command loads only its own module.
COMMANDS = {
    "index": "indexer.commands.indexing:index",
    "catalogue": "indexer.commands.cataloguing:catalogue",
    "search": "indexer.commands.searching:search",
    "transcript": "indexer.commands.texts:transcript",
    "clip": "indexer.commands.clipping:clip",
    "mentions": "indexer.commands.mentioning:mentions",
    "lists": "indexer.commands.mentioning:lists",
    "evaluate": "indexer.commands.evaluating:evaluate",
    "qrels": "indexer.commands.evaluating:qrels",
    "status": "indexer.commands.keeping:status",
    "check": "indexer.commands.keeping:check",
    "remove": "indexer.commands.keeping:remove",
    "relocate": "indexer.commands.keeping:relocate",
    "export": "indexer.commands.keeping:export",
    "import": "indexer.commands.keeping:import_",
    "serve": "webui.commands:serve",
    "transcribe": "sdr.commands:transcribe",
    "model": "sdr.commands:model",
    "fragments": "corpora.commands:fragments",
    "train": "corpora.commands:train",
    "tune": "corpora.commands:tune",
    "adapt": "corpora.commands:adapt",
}


class _Commands(UserDict[str, Any]):
    """Loads a command when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        return _demo_command() if name == "demo" else resolve_name(self.data[name])


@click.group(
    commands=_Commands(COMMANDS, demo=None),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="sdr")
def cli() -> None:
    """Search Mandarin speech."""


def _demo_command() -> click.Command:
    """Makes `sdr demo`, which is defined here because it needs every package."""
    from indexer.commands import evaluating
    from sdr.commands import encoder_option
    from webui.commands import address_options, run_server

    @click.command()
    @click.option("--archive", "folder", type=Path, help="[default: in the user's cache]")
    @click.option("--serve/--no-serve", "serving", default=True)
    @click.option("--json", "as_json", is_flag=True, help="Print the evaluation as JSON.")
    @encoder_option
    @address_options
    def demo(
        folder: Path | None,
        serving: bool,
        as_json: bool,
        encoder: Path | None,
        host: str,
        port: int,
    ) -> None:
        """Index the demo corpus, print its MAP and serve it."""
        from corpora.demo import AUDIO, ITEMS, QRELS, QUERIES
        from indexer import Archive, Recipe
        from sdr.common.runtime import cache_dir

        archive = Archive(folder or cache_dir() / "demo")
        click.get_current_context().call_on_close(archive.close)
        if archive.database.file.exists():
            own = [
                r.name
                for r in archive.recordings()
                if r.audio_path.parent.parts[-3:] == AUDIO.parts[-3:]
            ]
            if len(own) < len(archive.recordings()):
                raise SdrError(
                    f"{archive.folder} holds other recordings; give the demo a folder of its own."
                )
            archive.remove(own)  # so that every run really decodes
        click.echo("Indexing the demo: short news items in synthetic speech, some noisy.", err=True)
        report = archive.add(AUDIO, Recipe(encoder=encoder), progress=True)
        if report.failed:
            raise SdrError("The demo corpus is damaged; install sdr again.")
        archive.apply_catalogue(ITEMS)
        click.get_current_context().invoke(
            evaluating.evaluate,
            archive=archive,
            queries=QUERIES,
            qrels=QRELS,
            save=True,
            as_json=as_json,
        )
        click.echo(f'Try: sdr search "tai feng" --archive "{archive.folder}"', err=True)
        if serving:
            run_server(archive, host, port)

    return demo


def _leave(status: int, message: str = "") -> NoReturn:
    """Exits without waiting for threads, since a window in the encoder cannot be interrupted."""
    if message:
        click.echo(plain(message), err=True)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads fill the cores
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    try:
        _leave(cli.main(prog_name="sdr", standalone_mode=False, windows_expand_args=False) or 0)
    except click.ClickException as error:
        error.show()
        _leave(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _leave(INTERRUPTED, "Stopped. What was finished is kept.")
    except (SdrError, OSError) as error:
        _leave(1, f"Error: {error}")
    except MemoryError:
        _leave(1, "Error: there is not enough memory.")


if __name__ == "__main__":
    main()
