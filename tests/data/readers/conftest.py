import pytest

from nilm_tf import read


@pytest.fixture
def read_text(tmp_path):
    """Save text or bytes as a file, and read its one house."""

    def save_and_read(content, period=None, *, name="meter.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        (house,) = read(path, period, **options).values()
        return house

    return save_and_read
