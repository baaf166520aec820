"""The protocols that readproof tests. `engine.profile` is the interface that each one implements."""

from importlib import import_module
from types import ModuleType

from readproof.engine.profile import Hosting, Site


def site_module(profile: str) -> ModuleType:
    return import_module(f"{__name__}.{profile}.site")


async def start_site(profile: str, hosting: Hosting) -> Site:
    site: Site = await site_module(profile).start_site(hosting)
    return site
