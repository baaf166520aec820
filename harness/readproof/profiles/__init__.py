"""The protocols that readproof tests. `engine.profile` is the interface that each one implements."""

from importlib import import_module
from types import ModuleType

from readproof.engine.hosting import Hosting
from readproof.engine.profile import Profile


def profile_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}.profile")


async def start_profile(name: str, hosting: Hosting) -> Profile:
    profile: Profile = profile_module(name).make_profile()
    try:
        await hosting.listen(profile.listeners)
    except BaseException:
        await profile.close()
        raise
    return profile
