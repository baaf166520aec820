"""Joining the journals of a sharded run into one."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from readproof.catalogue.model import PHASES
from readproof.errors import UsageError
from readproof.resources import shown_path
from readproof.runs.outcome.journal import JOURNAL, Ending, Header, Journal, read_journal
from readproof.runs.parties.agent_set import AgentInfo

_RUN_IDENTITY = attrgetter("selection", "run_id", "accepted_lacks")


def merge_shards(folders: Sequence[Path], command: str) -> Journal:
    shards = _read_shards(folders)
    headers = [journal.header for journal in shards]
    endings = [journal.ending for journal in shards if journal.ending]
    planned = [result for header in headers for result in header.planned]
    header = replace(
        headers[0],
        command=command,
        started=min(header.started for header in headers),
        planned=tuple(sorted(planned, key=lambda result: (PHASES.index(result.phase), result.id))),
        narrowed=tuple(dict.fromkeys(reason for header in headers for reason in header.narrowed)),
        gate_failures=tuple(dict.fromkeys(reason for header in headers for reason in header.gate_failures)),
        shard=None,
    )
    ending = Ending(
        ended=max(ending.ended for ending in endings),
        interrupted=any(ending.interrupted for ending in endings),
        reason=next((ending.reason for ending in endings if ending.reason), ""),
    )
    entries = {name: entry for journal in shards for name, entry in journal.entries.items()}
    return Journal(header, entries, ending=ending)


def _read_shards(folders: Sequence[Path]) -> list[Journal]:
    found: dict[int, tuple[str, Journal]] = {}
    count = 0
    for folder in folders:
        name, journal = shown_path(folder), read_journal(folder)
        if journal is None:
            raise UsageError(f"{name} has no {JOURNAL}", "give the --out folder of each shard")
        if (shard := journal.header.shard) is None:
            raise UsageError(f"{name} is not a shard", "it was run without --shard")
        if journal.ending is None:
            raise UsageError(f"shard {shard.index} in {name} never finished", "finish it with --resume")
        for first_name, first in list(found.values())[:1]:
            if shard.count != count:
                raise UsageError(f"{name} is one of {shard.count} shards, but {first_name} is one of {count}")
            if journal.header.server != first.header.server:
                hint = "shards need the same server: its name, URLs, hooks, quiet period and version"
                raise UsageError(
                    f"{name} and {first_name} are shards of different runs: the server differs", hint
                )
            if agent := _differing_agent(journal.header, first.header):
                hint = "shards need the same agents; if builds of one source differ, narrow its `outputs`"
                raise UsageError(
                    f"{name} and {first_name} are shards of different runs: {agent} differs", hint
                )
            if _RUN_IDENTITY(journal.header) != _RUN_IDENTITY(first.header):
                hint = "shards need the same cases, agents, known failures, readproof and --run-id"
                raise UsageError(f"{name} and {first_name} are shards of different runs", hint)
        if shard.index in found:
            raise UsageError(f"shard {shard.index} is given twice: {found[shard.index][0]} and {name}")
        found[shard.index], count = (name, journal), shard.count
    if missing := [str(index) for index in range(1, count + 1) if index not in found]:
        raise UsageError(f"shard {', '.join(missing)} of {count} is missing")
    return [found[index][1] for index in sorted(found)]


def _differing_agent(header: Header, other: Header) -> str:
    def known_of(agent: AgentInfo) -> object:
        # The first release recorded no identity, so its journals have only the command to go by.
        command = "" if "=tcp://" in agent.spec.lower() or "=" not in agent.spec else agent.spec
        return agent.hello, agent.identity or agent.fingerprint or agent.image or command

    ours, theirs = ({agent.name: known_of(agent) for agent in each.agents} for each in (header, other))
    return next((f"agent {name}" for name in ours | theirs if ours.get(name) != theirs.get(name)), "")
