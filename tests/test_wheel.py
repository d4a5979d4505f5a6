"""The wheel holds all that Roost reads at run time, and flies a day away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.build import build_wheel

from planner.model.shipped import SHIPPED

ROOT = Path(__file__).parents[1]
PACKAGES = ("app", "firmware_bridge", "fleet", "maps", "planner")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        with ZipFile(folder / build_wheel(str(folder))) as built:
            yield built


@pytest.fixture(scope="module")
def packed(wheel):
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


def test_it_flies_the_demo_town_elsewhere_and_without_torch(wheel, tmp_path):
    wheel.extractall(installed := tmp_path / "installed")
    for package in ("maps", "planner"):  # Compiling again would take a minute.
        for cache in (ROOT / package).rglob("__pycache__"):
            copy = installed / cache.relative_to(ROOT)
            shutil.copytree(cache, copy, ignore=shutil.ignore_patterns("*.pyc", "*.tmp.*"))
    (installed / "torch.py").write_text("raise ImportError('torch is only for training')")
    (tmp_path / "day.toml").write_text("hours = 0.02\n[expect]\ndelivered = { at_least = 1 }\n")
    script = (
        f"import app.cli; assert app.cli.__file__.startswith({str(installed)!r}); app.cli.main()"
    )
    command = [sys.executable, "-c", script, "simulate", "--scenario", "day.toml", "--json"]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    day = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))
    assert day["delivered"] > 0 == day["aircraft_lost"]
