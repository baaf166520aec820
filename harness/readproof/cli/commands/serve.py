"""`readproof serve`."""

import asyncio
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.output import say
from readproof.deployments.model import PROFILE
from readproof.engine.hosting import ServeOptions
from readproof.errors import BrokenError, UsageError
from readproof.faults.library import graft_named
from readproof.faults.server_variations import variations_named
from readproof.system import new_event_loop


def serve(
    profile: Annotated[str, Option(metavar="NAME", help="The protocol to serve.")] = "aun",
    port: Annotated[int, Option(min=0, max=65534, help="The first server's port. Default: a free one.")] = 0,
    domains: Annotated[
        list[str] | None,
        Option("--domain", metavar="NAME", help="A domain to serve; up to two. Default: one.test, two.test."),
    ] = None,
    event_delay: Annotated[
        int, Option(min=0, max=10_000, metavar="MS", help="Delay each event by a random time up to this.")
    ] = 0,
    fault: Annotated[str, Option(metavar="NAME", help="Serve with this seeded fault.")] = "",
    variations: Annotated[
        list[str] | None,
        Option("--variation", metavar="NAME", help="Serve with this legal variation, or `all`; repeatable."),
    ] = None,
    manifest: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a server.yaml whose hooks reach this server's controls."),
    ] = None,
    tls: Annotated[
        Path | None, Option(metavar="CA_FILE", help="Serve wss://, and write the certificate to trust.")
    ] = None,
    root: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the root certificate here, from one start to the next.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Do not print the frames.")] = False,
) -> None:
    """Run the reference server alone on loopback, printing each frame, until Ctrl-C."""
    profile = options.chosen("profile", [profile], profile_names())[0]
    if not find_spec(module := f"readproof.profiles.{profile}.serving"):
        raise UsageError(f"the profile {profile} has no server that runs alone")
    graft = graft_named(fault) if fault else None
    if graft and graft.kind != "references":
        raise UsageError(
            f"{graft.name} is no fault of a server", "`readproof faults -k references` lists those"
        )
    if profile != PROFILE and (domains or event_delay or manifest or tls or root or variations):
        flags = "--domain, --event-delay, --manifest, --root, --tls and --variation"
        raise UsageError(f"{flags} are for the profile {PROFILE} only")
    lines: asyncio.Queue[str] = asyncio.Queue()
    show = None if quiet else lines.put_nowait
    grafts = [*(variations_named(variations) if variations else ()), *filter(None, [graft])]
    names = " ".join(each.name for each in grafts)
    chosen = ServeOptions(port, show, domains or (), event_delay, names, manifest, tls, root)
    serving = import_module(module).serve
    with ExitStack() as applied, asyncio.Runner(loop_factory=new_event_loop) as loop:
        for each in grafts:
            applied.enter_context(each.applied())
        loop.run(_serve(serving(chosen), lines))


async def _serve(server: AbstractAsyncContextManager[dict[str, str]], lines: asyncio.Queue[str]) -> None:
    async with AsyncExitStack() as stack:
        try:
            facts = await stack.enter_async_context(server)
        except OSError as error:
            raise BrokenError(f"cannot listen: {error.strerror}", "choose another --port") from None
        for title, fact in facts.items():
            say(f"{title}: {fact}", "bold")
        while True:
            say(await lines.get())


COMMAND = serve
