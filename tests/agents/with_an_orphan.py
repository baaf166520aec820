"""The python sample. On a call it leaves an orphan that is connected to the port in argv, and then hangs."""

import asyncio
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "agents" / "python"))
agent = import_module("agent")
answer_as_ever = agent.answer

ORPHAN = f"import socket; socket.create_connection(('127.0.0.1', {sys.argv[1]})).recv(1)"
PARENT = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', sys.argv[1]])"


async def answer(devices, request):
    if request["op"] == "call":
        subprocess.run([sys.executable, "-c", PARENT, ORPHAN], stdin=subprocess.DEVNULL, check=True)
        threading.Event().wait()
    await answer_as_ever(devices, request)


agent.answer = answer
asyncio.run(agent.main())
