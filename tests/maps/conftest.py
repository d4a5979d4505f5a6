import pytest

from maps.zone_files import read_zone_file


@pytest.fixture
def read(tmp_path):
    """Reads zones from bytes or text, saved as a feed would save them: with no suffix."""

    def read(content):
        path = tmp_path / "download"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_zone_file(path)

    return read
