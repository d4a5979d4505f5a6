import subprocess
import sys
import time

import pytest

from fleet import warm_up


@pytest.fixture
def children(tmp_path, monkeypatch):
    """Each runs until it is told to end. The package has one source, and nothing is compiled."""
    started = []

    def start(module, stdout):
        script = "import time; print(); print(flush=True); time.sleep(60)"
        started.append(subprocess.Popen([sys.executable, "-c", script], stdout=stdout))
        return started[-1]

    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "sight.py").write_text("old")
    monkeypatch.setattr(warm_up, "_ROOT", tmp_path)
    monkeypatch.setattr(warm_up, "_children", [])
    monkeypatch.setattr("planner.search.head_start.cache_folder", lambda: tmp_path)
    monkeypatch.setattr("planner.search.head_start.start_quietly", start)
    monkeypatch.setattr("fleet.rehearsal.rehearse", lambda: None)
    return started


def compiles():
    with warm_up.compiling_apart() as compiling:
        return compiling


def test_a_child_compiles_until_it_has_finished_once_and_again_after_an_upgrade(children, tmp_path):
    assert compiles() and compiles()
    warm_up._compile()
    assert not compiles()
    (tmp_path / "maps" / "sight.py").write_text("newer")
    assert compiles()
    assert len(children) == 3


def test_the_child_tells_its_progress_and_does_not_outlive_the_station(children):
    with warm_up.compiling_apart():
        while (done := warm_up.functions_done()) != 2:
            assert done is not None
            time.sleep(0.01)
    assert children[0].poll() is not None
    assert warm_up.functions_done() is None


def test_no_child_starts_where_nothing_can_be_kept(children, monkeypatch):
    monkeypatch.setattr("planner.search.head_start.cache_folder", lambda: None)
    assert not compiles() and not children
