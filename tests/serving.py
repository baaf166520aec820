"""`readproof serve` as the user's server of a test."""

import json
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from socket import create_server

import yaml

from support import COMMAND, case, write

SENT = {"as": "sender", "send": {"to": "alice"}, "save": "sent"}
REPORT = {
    "as": "phone",
    "call": "message.read",
    "params": {"topic_key": "inbox", "last_read_message_id": "$sent.id"},
}
HEARD = {"as": "laptop", "event": "message.read_changed"}
DEVICES = {"phone": "alice", "laptop": "alice", "sender": "bob"}


def server_case(name, *steps, **more):
    return case(name, *steps, **{"devices": DEVICES, "phase": "integration", "agent": "wire", **more})


@dataclass
class Served:
    process: subprocess.Popen
    manifest: dict

    @property
    def urls(self):
        return [word for each in self.manifest["domains"] for word in ("--server", each["gateway"])]

    def save(self, folder, **changes):
        """Writes its manifest into the folder, with changes. None removes a key."""
        manifest = {key: value for key, value in (self.manifest | changes).items() if value is not None}
        return write(folder / "server.yaml", json.dumps(manifest))


def spare_port():
    """The first of two free ports, below those that the system hands out to other tests' sockets."""
    for port in range(20000, 30000, 2):
        with suppress(OSError), create_server(("127.0.0.1", port)), create_server(("127.0.0.1", port + 1)):
            return port
    raise AssertionError("no two ports are free")


@contextmanager
def served(folder, *flags, command=COMMAND):
    path = folder / "served.yaml"
    command = [*command, "serve", "--quiet", "--manifest", path, *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("manifest:") for line in process.stdout)
            yield Served(process, yaml.safe_load(path.read_bytes()))
        finally:
            process.kill()
