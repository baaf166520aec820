"""`readproof serve`: its options."""

from pathlib import Path
from typing import Annotated

from typer import Option

from readproof.cli import options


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
    manifest: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a server.yaml whose hooks reach this server's controls."),
    ] = None,
    tls: Annotated[
        Path | None, Option(metavar="CA_FILE", help="Serve wss://, and write the certificate to trust.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Do not print the frames.")] = False,
) -> None:
    """Run the reference server alone on loopback, printing each frame, until Ctrl-C."""
    from readproof.catalogue.requirements import profile_names
    from readproof.cli import serving

    chosen = serving.ServeOptions(
        port=port,
        domains=domains or (),
        event_delay_ms=event_delay,
        fault=fault,
        manifest=manifest,
        tls=tls,
        quiet=quiet,
    )
    serving.serve(options.chosen("profile", [profile], profile_names())[0], chosen)


COMMANDS = {"serve": serve}
