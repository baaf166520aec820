"""`readproof list`."""

from readproof.catalogue.filters import narrow
from readproof.catalogue.loading import count_of, load_cases
from readproof.catalogue.model import PHASES, CaseInstance
from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.output import say
from readproof.errors import UsageError
from readproof.runs.planning.selection import Selection


def list_cases(
    paths: options.Paths = None,
    profiles: options.Profiles = None,
    phases: options.Phases = None,
    keyword: options.Keyword = "",
    tags: options.Tags = "",
) -> None:
    """List cases, with their titles and tags."""
    profiles, phases = (
        options.chosen("profile", profiles, profile_names()),
        options.chosen("phase", phases, PHASES),
    )
    selection = Selection(paths or (), profiles, phases)
    cases = [case for case in load_cases(selection.paths) if selection.admits(case)]
    instances = narrow([CaseInstance(case, (), {}) for case in cases], keyword, tags)
    cases = [instance.case for instance in instances]
    if not cases:
        raise UsageError("the selection matches no case")
    for case in cases:
        shown = case.shown_tags
        say(f"{case.full_id}  {case.title}" + (f"  [{', '.join(shown)}]" if shown else ""))
    say(count_of(cases), "dim")


COMMAND = list_cases
