"""The hook in the manifest that `readproof serve` writes: `python control_hook.py PORT CONTROL < PARAMS`.

It runs as a script, and imports little, because some cases call it many times.
"""

import socket
import sys

if __name__ == "__main__":
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as connection:
        connection.sendall(f"{sys.argv[2]} ".encode() + sys.stdin.buffer.read().replace(b"\n", b" ") + b"\n")
        outcome, _, text = connection.makefile(encoding="utf-8").read().partition(" ")
    if outcome != "ok":
        sys.exit(text or "the server gave no answer")
    print(text)
