"""Running the commands of a server's manifest."""

import asyncio
import os
import tempfile
from pathlib import Path
from typing import IO

from readproof.deployments.model import Command, Deployment
from readproof.engine.server import ServerError
from readproof.redaction import redact
from readproof.system import start_tree
from readproof.values import JsonObject, to_json

HOOK_SECONDS = 60.0
START_SECONDS = 600.0
_MAX_OUTPUT_BYTES = 16 * 2**20
_SHOWN_CHARACTERS = 2000


async def run_command(
    deployment: Deployment, title: str, command: Command, seconds: float, params: JsonObject | None = None
) -> str:
    """Run a command and return its standard output. What it leaves running is left alone."""

    def failure(cause: str, output: str = "") -> ServerError:
        # Any argument may be a secret, so none is shown.
        hint = f"it runs {redact(Path(command[0]).name)}; the whole command is in the server's manifest"
        return ServerError(
            deployment.name, f"is broken: its {title} {cause}", hint, redact(output)[-_SHOWN_CHARACTERS:]
        )

    # A server that the command starts would keep a pipe open, so these are files.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        stdin.write(f"{to_json(params or {})}\n".encode())
        stdin.seek(0)
        try:
            process, tree = start_tree(
                command, Path(deployment.folder), os.environ, stdin=stdin, stdout=out, stderr=err
            )
        except OSError as error:
            raise failure(f"could not be started: {error.strerror}") from None
        try:
            code = await asyncio.wait_for(asyncio.to_thread(process.wait), seconds)
        except TimeoutError:
            raise failure(f"did not finish in {seconds:g} s", _text(err)) from None
        finally:
            if process.returncode is None:
                tree.kill()
            tree.release()
        if code:
            raise failure(f"exited with code {code}", _text(err) or _text(out))
        return _text(out)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT_BYTES).decode("utf-8-sig", "replace").strip()
