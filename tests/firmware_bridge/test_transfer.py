import random

import pytest

from firmware_bridge.appending import append
from firmware_bridge.codec import Codec, mavlink
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import Item
from firmware_bridge.sim.air import Air, BadLink
from firmware_bridge.transfer import Kind, RefusedError, download, upload
from tests.benchmarks.uploads import Bench, trial, waypoints


def bad_air(seed):
    return Air(seed, loss=0.3, delay_s=0.05, jitter_s=0.2, duplication=0.1)


def places(command, count, param1=0.0):
    frame = mavlink.MAV_FRAME_GLOBAL
    return [Item(command, frame, param1, lat_e7=n + 1, lon_e7=n * n) for n in range(count)]


def polygon(vertices):
    return places(mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION, vertices, vertices)


@pytest.mark.parametrize("px4", [False, True])
def test_uploads_get_through_loss_duplicates_and_reordering(px4):
    assert [trial(seed, px4=px4)[:2] for seed in range(15)] == [("", False)] * 15


def test_on_a_hopeless_link_an_upload_is_reported_and_never_believed():
    outcomes = [trial(seed, loss=0.85) for seed in range(10)]
    assert any(each.failure for each in outcomes) and not any(each.wrong for each in outcomes)


@pytest.mark.parametrize("px4", [False, True])
def test_missions_fences_and_rally_points_go_up_come_back_and_are_cleared(px4):
    bench = Bench(bad_air(1), px4)
    lists = {
        Kind.MISSION: waypoints(random.Random(0), 9),
        Kind.FENCE: polygon(5),
        Kind.RALLY: places(mavlink.MAV_CMD_NAV_RALLY_POINT, 3),
    }
    first = {kind: int(kind is Kind.MISSION and not px4) for kind in Kind}
    for kind, items in lists.items():
        bench.run(upload(bench.dialogue, dict(enumerate(items, first[kind])), kind))
    for kind, items in lists.items():
        assert bench.run(download(bench.dialogue, kind))[first[kind] :] == items
        bench.run(upload(bench.dialogue, {}, kind))
        assert len(bench.run(download(bench.dialogue, kind))) == first[kind]


@pytest.mark.parametrize("seed", range(10))
def test_an_append_leaves_what_is_before_it_alone(seed):
    bench, items = Bench(bad_air(seed)), waypoints(random.Random(seed), 16)
    bench.store.items += items[:10]
    bench.run(append(bench.dialogue, dict(enumerate(items[10:], 11))))
    assert bench.store.items[1:] == items


def test_an_append_on_a_link_that_reorders_takes_under_a_second_an_item():
    bench, items = Bench(Air(0, 0.1, delay_s=0.2, jitter_s=0.2)), waypoints(random.Random(0), 40)
    bench.run(append(bench.dialogue, dict(enumerate(items, 1))))
    assert bench.store.items[1:] == items and bench.dialogue.now_s < len(items)


@pytest.mark.parametrize("vertices", [70, 71])
def test_a_fence_that_does_not_fit_is_refused_and_the_old_one_kept(vertices):
    bench = Bench(Air(0))
    bench.run(upload(bench.dialogue, dict(enumerate(polygon(69))), Kind.FENCE))
    with pytest.raises(RefusedError, match="the fence was refused"):
        bench.run(upload(bench.dialogue, dict(enumerate(polygon(vertices))), Kind.FENCE))
    assert bench.store.fence == polygon(69)


def test_px4_keeps_its_old_mission_when_an_upload_breaks():
    bench, rng = Bench(Air(0, delay_s=0.05), px4=True), random.Random(0)
    bench.store.items += (old := waypoints(rng, 8))
    bench.air.carry = lambda *frame: len(bench.sent) < 5 and Air.carry(bench.air, *frame)
    with pytest.raises(RequestError, match="no answer"):
        bench.run(upload(bench.dialogue, dict(enumerate(waypoints(rng, 6)))))
    assert bench.store.items == old


class Loop:
    """A link that hands back what it is given."""

    def __init__(self):
        self._frames = []
        self.write = self._frames.append

    def read(self):
        return [self._frames.pop(0) for _ in range(len(self._frames))]


def test_bad_air_drops_delays_doubles_and_reorders_by_its_seed():
    codec = Codec(1, 1)

    def heard(seed):
        link = BadLink(Loop(), air := bad_air(seed))
        air.advance(0.0)
        for number in range(1000):
            link.write(codec.encode(mavlink.MAVLink_mission_current_message(number)))
        assert link.read() == []
        arrived = []
        for now_s in (1.0, 2.0):
            air.advance(now_s)
            arrived += [message.seq for frame in link.read() for message in codec.decode(frame)]
        return arrived

    numbers = heard(1)
    assert numbers == heard(1) != heard(2)
    assert 450 < len(set(numbers)) < 550 < len(numbers) + 20
    assert numbers != sorted(numbers)
