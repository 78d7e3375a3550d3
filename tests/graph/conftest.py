import json

import pytest


@pytest.fixture
def dump(tmp_path):
    """Saves objects as one list, and returns its path."""

    def save(*objects):
        path = tmp_path / "dump.json"
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        return path

    return save
