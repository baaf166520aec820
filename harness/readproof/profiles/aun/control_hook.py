"""The hook in the manifest that `readproof serve` writes: `python control_hook.py PORT CONTROL < PARAMS`.

It runs as a script, and some cases call it many times. Importing `socket` would take half of its time.
"""

import _socket
import sys

if __name__ == "__main__":
    connection = _socket.socket()
    connection.connect(("127.0.0.1", int(sys.argv[1])))
    connection.sendall(f"{sys.argv[2]} ".encode() + sys.stdin.buffer.read().replace(b"\n", b" ") + b"\n")
    outcome, _, text = b"".join(iter(lambda: connection.recv(65536), b"")).decode().partition(" ")
    if outcome != "ok":
        sys.exit(text or "the server gave no answer")
    print(text)
