"""The headline figures: each model's accuracy, speed and memory, beside its peers."""

import click

from benchmarks import accuracy, adapting, confidence, endurance, field, indexing_speed
from benchmarks.common import data_argument, work_option


@click.command()
@data_argument
@click.option("--every", default=1, help="Time indexing on every nth recording.")
@work_option
@click.pass_context
def main(context, data, every, work):
    """DATA holds field/, archive/, broadcast/, train/ and noise/."""
    context.invoke(field.main, data=data, work=work)
    context.invoke(confidence.main, data=data, work=work)
    context.invoke(accuracy.main, data=data, work=work)
    context.invoke(accuracy.main, data=data, model="accurate", conditions=("radio",), work=work)
    context.invoke(adapting.main, data=data, work=work)
    context.invoke(endurance.main, data=data, work=work)
    context.invoke(indexing_speed.main, folder=data / "field/clean", every=every, work=work)


main()
