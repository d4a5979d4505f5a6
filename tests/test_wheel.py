"""The wheel holds all that Roost reads at run time, and not only its code."""

from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.build import build_wheel

from planner.model.shipped import SHIPPED

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "firmware_bridge", "fleet", "maps", "planner")


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        with ZipFile(folder / build_wheel(str(folder))) as wheel:
            return {ROOT / name for name in wheel.namelist() if ".dist-info/" not in name}


def test_it_holds_the_weights_in_both_precisions(packed):
    assert {path for graph in SHIPPED for path in (graph.path, graph.half_path)} <= packed


@pytest.mark.parametrize(
    "pattern", ["fleet/store/versions/*.py", "app/**/*.tcss", "app/demo/*.toml"]
)
def test_it_holds_the_migrations_styles_and_demo(packed, pattern):
    assert set() < set(ROOT.glob(pattern)) <= packed


def test_it_holds_every_file_of_the_packages_and_nothing_else(packed):
    files = {path for package in PACKAGES for path in (ROOT / package).rglob("*.*")}
    assert packed == {path for path in files if "__pycache__" not in path.parts}
