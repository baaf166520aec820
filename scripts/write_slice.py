"""Writes `cases/PROFILE/swept.yaml`, the points of the sweep that every `run` tries.

`fixtures/PROFILE/slice.yaml` lists them, each with the requirements whose seeded faults it kills.
"""

import yaml

from readproof.catalogue.model import SCENARIO_TAG
from readproof.faults.trials import runs_of, worker
from readproof.resources import FIXTURES
from readproof.search.case_files import file_text
from readproof.search.points import points_of
from readproof.search.sweeping import load_scenarios

for listing in sorted(FIXTURES.glob("*/slice.yaml")):
    profile, wanted, sources = listing.parent.name, yaml.safe_load(listing.read_text()), {}
    for scenario in load_scenarios(()):
        if scenario.profile == profile and any(f"{name}.".startswith(f"{scenario.id}.") for name in wanted):
            (instance,) = runs_of(scenario)
            runs = [instance, *points_of(instance, worker().run(instance, None, 3))]
            sources |= {each.case.id: each.case.source for each in runs}
    cases = [
        sources[name]
        | {
            "id": f"swept-{name.replace('.', '-')}",
            "tags": [tag for tag in sources[name]["tags"] if tag != SCENARIO_TAG],
            "covers": list(dict.fromkeys([*sources[name]["covers"], *claims])),
        }
        for name, claims in wanted.items()
    ]
    text = file_text("sweep", profile, cases, "Do not edit: `python scripts/write_slice.py` writes it.")
    (FIXTURES.parent / "cases" / profile / "swept.yaml").write_text(text)
