"""What a site has learned is its own, whatever it is called."""

import hashlib

import pytest

from fleet.site_file import load_site
from fleet.store.places import site_key
from planner.dispatch.adopted import adopt, values_for
from planner.model.shipped import WEIGHTS, own_folder, weights_for
from tests.station_site import write_site
from tests.town import NOON
from tests.two_hubs import worth

AS_RELEASED = hashlib.sha256(b"Town").hexdigest()[:16]


@pytest.fixture
def towns(tmp_path, monkeypatch):
    """Two sites called Town, a degree of latitude apart."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    for name in "ab":
        (tmp_path / name).mkdir()
    here, there = write_site(tmp_path / "a"), write_site(tmp_path / "b", orders=())
    there.write_text(there.read_text().replace("[[50.0,", "[[51.0,"))
    return here, there


def has_learned(site):
    key = load_site(site, NOON).operation.key
    return values_for(key) is not None, weights_for(key) != WEIGHTS


def learn(key):
    adopt(key, worth(3))
    own_folder(key).mkdir(parents=True)


def test_two_sites_of_one_name_share_nothing_and_a_renamed_one_loses_nothing(towns):
    here, there = towns
    learn(site_key(here, enrol=True))
    assert has_learned(there) == (False, False)
    here.write_text(here.read_text().replace('"Town"', "2030"))
    assert has_learned(here) == (True, True)


def test_what_the_last_release_learned_goes_to_the_site_that_it_knew(towns):
    here, there = towns
    site_key(here, enrol=True)
    learn(AS_RELEASED)
    assert has_learned(there) == (False, False)
    assert f"rename it {site_key(there)}" in load_site(there, NOON).notes[-1]
    assert has_learned(here) == (True, True)
    assert has_learned(there) == (False, False) and not load_site(there, NOON).notes
