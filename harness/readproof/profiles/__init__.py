"""The protocols that readproof tests. `engine.profile` is the interface that each one implements."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from readproof.check.model import Model
from readproof.deployments.model import PROFILE, Deployment
from readproof.engine.hosting import Hosting
from readproof.engine.profile import Profile
from readproof.engine.server import ServerUnderTest
from readproof.errors import UsageError


def profile_module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}.profile")


@cache
def model_of(name: str) -> Model:
    """The `breaches` of the profile's `model` module. Without one, only the cases' expectations count."""
    module = f"{__name__}.{name}.model"
    return import_module(module).breaches if find_spec(module) else lambda _: ()


def random_histories(name: str) -> ModuleType:
    """The profile's module with `FEATURES`, `draw` and `unfit_features`."""
    return _part_for_searches(name, "random_histories")


def moves_of(name: str) -> ModuleType:
    """The profile's module with the moves of its sweep."""
    return _part_for_searches(name, "moves")


def _part_for_searches(name: str, part: str) -> ModuleType:
    if not find_spec(module := f"{__name__}.{name}.{part}"):
        raise UsageError(f"the profile {name} has no {part.replace('_', ' ')}")
    return import_module(module)


def server_under_test(deployment: Deployment, timeout_scale: float) -> ServerUnderTest:
    module = import_module(f"{__name__}.{PROFILE}.gateways")
    server: ServerUnderTest = module.Gateways(deployment, timeout_scale)
    return server


async def start_profile(name: str, hosting: Hosting, server: ServerUnderTest | None = None) -> Profile:
    """Make a profile and start its listeners. Only one that can test a user's server gets one."""
    profile: Profile = profile_module(name).make_profile(*([server] if server else []))
    try:
        await hosting.listen(profile.listeners)
    except BaseException:
        await profile.close()
        raise
    return profile
