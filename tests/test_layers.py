"""The packages stand in an order, and each imports only from those before it."""

import ast
from pathlib import Path

import networkx
import pytest

from tests.support import ROOT

MAY_IMPORT = {"sdr": [], "indexer": ["sdr"], "corpora": ["sdr"], "webui": ["sdr", "indexer"]}
ORDERS = {
    "sdr": """common mandarin audio lm acoustic lattice decoding text grammar
        model pipeline tracks lattice_files recognizer listening commands""",
    "indexer": """store query index search mentions texts ingest evaluation hdf5 voice clips
        archive commands""",
}


def name_of(path: Path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imports_of(package):
    """Pairs of a module and what it imports, inside functions and for types too."""
    paths = {name_of(path): path for path in (ROOT / package).rglob("*.py")}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, each.name) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{each.name}" for each in node.names)
                yield from ((module, name if name in paths else node.module) for name in names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_the_top_level_packages_keep_to_their_layers(package):
    imported = {name.split(".")[0] for _, name in imports_of(package)}
    ours = imported & {*MAY_IMPORT, "manage", "tests", "benchmarks"}
    assert ours == {package, *MAY_IMPORT[package]}
    assert ("torch" in imported) == (package == "corpora")


@pytest.mark.parametrize("package", ORDERS)
def test_each_part_imports_only_from_those_before_it(package):
    def place(module):
        return ORDERS[package].split().index(module.split(".")[1]) if "." in module else 99

    backward = {
        (module, name)
        for module, name in imports_of(package)
        if name.split(".")[0] == package and place(name) > place(module)
    }
    assert not backward


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_no_imports_form_a_cycle(package):
    assert next(networkx.simple_cycles(networkx.DiGraph(list(imports_of(package)))), None) is None
