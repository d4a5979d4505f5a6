import json
import os
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.doctor import computer, models, site_checks
from app.doctor.finding import Verdict
from firmware_bridge.codec import Codec, mavlink
from fleet.store.places import station_socket
from planner.model import backend
from planner.model.shipped import SHIPPED
from planner.tensorrt.gpu import Gpu
from tests.app.test_cli import ORDERS, SITE
from tests.planner.tensorrt import fakes


@pytest.fixture
def site(tmp_path, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("run")))
    monkeypatch.setattr(site_checks, "LISTEN_S", 0.3)
    (tmp_path / "orders.csv").write_text(ORDERS)
    (tmp_path / "roost.toml").write_text(SITE)
    return tmp_path / "roost.toml"


def links(site, link):
    site.write_text(SITE.replace("pad = 0", f'pad = 0, link = "{link}"'))
    return [finding for finding in site_checks.check(site, 0.0) if finding.check == "links"]


def test_every_check_runs_and_all_but_a_pass_has_a_remedy(roost, site):
    _, out, _ = roost("doctor", site, "--json")
    findings = json.loads(out)["findings"]
    checks = {"clock", "disk", "serial", "sources", "links", "back end", "model"}
    assert {finding["check"] for finding in findings} == checks
    assert all(bool(finding["remedy"]) == (finding["verdict"] != "ok") for finding in findings)


def test_a_missing_source_fails_and_a_bad_site_file_is_bad_input(roost, site):
    (site.parent / "orders.csv").unlink()
    status, out, _ = roost("doctor", site)
    assert (status, "orders.csv" in out) == (1, True)
    site.write_text("name =")
    assert roost("doctor", site)[0] == 2


def test_an_onnxruntime_that_crashes_on_a_jetson_is_done_without(roost, site, monkeypatch, request):
    (site.parent / "onnxruntime.py").write_text("import os; os.kill(os.getpid(), 9)")
    monkeypatch.setenv("PYTHONPATH", str(site.parent))
    monkeypatch.setattr(backend.platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(backend, "_has_cores_off", lambda: True)
    backend.why_no_models.cache_clear()
    request.addfinalizer(backend.why_no_models.cache_clear)
    (finding,) = models.check(len)
    assert (finding.verdict, "nvpmodel" in finding.remedy) == (Verdict.WARN, True)
    plan = json.loads(roost("plan", site, "--seconds", "0.05", "--json")[1])
    assert plan["flights"] and plan["model"]["backend"] == "none"


def test_engines_are_built_compared_and_timed(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cuda, graph = fakes.Cuda(), min(SHIPPED, key=lambda graph: graph.path.stat().st_size)
    if not graph.half_path.exists():
        pytest.skip("no half-precision file, which the check of the wheel reports")
    gpu = Gpu(fakes.TensorRt(cuda), cuda)
    monkeypatch.setattr(Gpu, "find", lambda: gpu)
    monkeypatch.setattr(models, "installed", lambda: [graph])
    device, model = models.check(len)
    assert device.found == "TensorRT 10.3.0 on Orin (sm_87)."
    assert "ms on TensorRT; they differ by 0." in model.found
    gpu.trt.launches = False
    _, model = models.check(len)
    assert (model.verdict, "does not run" in model.found) == (Verdict.WARN, True)


@pytest.mark.parametrize(
    ("now_s", "synchronised", "verdict"),
    [(2e9, True, "ok"), (2e9, False, "warn"), (2e9, None, "warn"), (60, False, "fail")],
)
def test_the_clock(now_s, synchronised, verdict):
    assert computer.clock(now_s, 1.8e9, synchronised).verdict == verdict


@pytest.mark.parametrize(("free", "verdict"), [(5e9, "ok"), (1e9, "warn"), (1e8, "fail")])
def test_the_disk(tmp_path, monkeypatch, free, verdict):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    assert computer.disk("records", tmp_path / "not/yet", "X").verdict == verdict
    assert computer.disk("records", Path(__file__) / "roost", "X").verdict == "fail"


def test_a_port_that_cannot_be_opened_names_its_group(monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr("grp.getgrall", lambda: [SimpleNamespace(gr_name="uucp", gr_gid=14)])
    port = SimpleNamespace(stat=lambda: SimpleNamespace(st_gid=14))
    assert "usermod -aG uucp" in computer.serial_port(port).remedy


def test_a_radio_is_listened_to_and_never_spoken_on(site, monkeypatch):
    heartbeat = Codec(1, 1).encode(mavlink.MAVLink_heartbeat_message(2, 3, 0, 0, 3, 3))
    radio, port = os.openpty()
    os.set_blocking(radio, False)
    assert [each.verdict for each in links(site, os.ttyname(port))] == ["warn"]
    monkeypatch.setattr(site_checks, "LISTEN_S", 30)
    monkeypatch.setattr(
        "firmware_bridge.transports.links.Links.wait", lambda *_: os.write(radio, heartbeat * 2)
    )
    assert [each.found for each in links(site, os.ttyname(port))] == [
        f"{os.ttyname(port)}: heard d1."
    ]
    with pytest.raises(BlockingIOError):
        os.read(radio, 1)
    os.close(radio)
    os.close(port)


def test_a_missing_radio_fails_but_a_running_station_is_left_its_links(site):
    assert links(site, site.parent / "ttyUSB0")[0].verdict == "fail"
    with socket.socket(socket.AF_UNIX) as station:
        station.bind(str(station_socket(site)))
        station.listen()
        (finding,) = links(site, site.parent / "ttyUSB0")
    assert "a station is using them" in finding.found
