"""Runs the fastaun adapter under an audit hook that refuses, and logs, any contact but with 127.0.0.1."""

import os
import runpy
import sys
from pathlib import Path

adapter, log = sys.argv[1], Path(sys.argv[2])


def audit(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    with log.open("a") as file:
        print(os.fsdecode(host), file=file)
    if host != "127.0.0.1":
        raise PermissionError(f"refused: {host}")


sys.addaudithook(audit)
runpy.run_path(adapter, run_name="__main__")
