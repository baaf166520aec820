"""`readproof serve`."""

from typing import Annotated

from typer import Option

from readproof.cli import options
from readproof.errors import BrokenError


def serve(
    profile: Annotated[str, Option(metavar="NAME", help="The protocol to serve.")] = "aun",
    port: Annotated[int, Option(min=0, max=65534, help="The first server's port. Default: a free one.")] = 0,
) -> None:
    """Run the reference server alone on loopback, printing each frame, until Ctrl-C."""
    import asyncio

    from readproof.catalogue.requirements import profile_names
    from readproof.cli.output import say
    from readproof.engine.hosting import Hosting
    from readproof.profiles import start_profile

    async def listen(name: str) -> None:
        lines: asyncio.Queue[str] = asyncio.Queue()
        try:
            served = await start_profile(name, Hosting(port=port))
        except OSError as error:
            raise BrokenError(f"cannot listen: {error.strerror}", "choose another --port") from None
        try:
            for title, address in (await served.serve_alone(lines.put_nowait)).items():
                say(f"{title}: {address}", "bold")
            while True:
                say(await lines.get())
        finally:
            await served.close()

    asyncio.run(listen(options.chosen("profile", [profile], profile_names())[0]))


COMMANDS = {"serve": serve}
