"""What outlives the client."""

import json
from collections import UserDict
from pathlib import Path


class StoredNumbers(UserDict[str, int]):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = json.loads(path.read_bytes()) if path.exists() else {}

    def __setitem__(self, name: str, number: int) -> None:
        self.data[name] = number
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps(self.data), "utf-8")
