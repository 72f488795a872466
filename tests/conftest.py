import pytest


@pytest.fixture(autouse=True)
def _own_directory(tmp_path, monkeypatch):
    """Commands write to outputs/ under the working directory, so each test gets its own."""
    monkeypatch.chdir(tmp_path)
