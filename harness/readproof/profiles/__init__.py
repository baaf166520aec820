"""The protocols that readproof tests. `engine.profile` is the interface that each one implements."""

from importlib import import_module

from readproof.engine.profile import Hosting, Site


async def start_site(profile: str, hosting: Hosting) -> Site:
    site: Site = await import_module(f"{__name__}.{profile}.site").start_site(hosting)
    return site
