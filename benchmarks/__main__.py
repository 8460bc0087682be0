"""Every headline figure: each model's accuracy, speed and memory, beside its peers."""

import click

from benchmarks import accuracy, endurance, indexing_speed
from benchmarks.common import data_argument, work_option
from sdr.model import NAMED


@click.command()
@data_argument
@click.option("--every", default=1, help="Run the peers on every nth recording.")
@work_option
@click.pass_context
def main(context, data, every, work):
    """DATA holds archive/, broadcast/ and noise/."""
    for model in NAMED:
        options = {"model": model, "every": every, "work": work}
        context.invoke(accuracy.main, data=data, **options)
        context.invoke(indexing_speed.main, folder=data / "archive/clean", **options)
    context.invoke(endurance.main, data=data, work=work)


main()
