"""`readproof serve` for Arkret: a Station with two devices of one account, and a Realm with one message."""

import contextlib
from collections.abc import AsyncIterator

from readproof.activity import ActivitySignal
from readproof.engine.hosting import Hosting, ServeOptions
from readproof.profiles.arkret.frames import summary
from readproof.profiles.arkret.keyring import Account, Signer
from readproof.profiles.arkret.profile import ArkretProfile
from readproof.profiles.arkret.proxy import STATION_NAME, ArkretProxy
from readproof.profiles.arkret.reference.policies import SCOPE_POLICY
from readproof.profiles.arkret.server import StationServer
from readproof.profiles.arkret.shared_events import SharedEvents
from readproof.values import to_json
from readproof.wire.echo import EchoTap


@contextlib.asynccontextmanager
async def serve(options: ServeOptions) -> AsyncIterator[dict[str, str]]:
    activity, server, account = ActivitySignal(), StationServer(), Account("alice")
    station, facts = server.station, {}
    station.store.use_real_clock()
    station.policies.kind = SCOPE_POLICY
    proxy = ArkretProxy(server, EchoTap(activity, summary, options.show or (lambda _: None)), activity)
    for number, name in enumerate(("phone", "laptop")):
        signer = Signer(account, number)
        station.devices.by_token[signer.access_token], proxy.parties[signer.caller] = signer.caller, name
        facts[name] = to_json({"device_id": signer.device_id, **signer.identity()})
    events = SharedEvents(station.store)
    realm = events.realm(signer, "all_history_for_current_members")
    events.join(signer, realm)
    station.store.append(realm, events.message(signer, realm, events.strand(signer, realm), "hello"))
    profile = ArkretProfile()
    profile.proxy = proxy
    try:
        await Hosting(port=options.port).listen(profile.listeners)
        yield {STATION_NAME: profile.listener.url("http"), **facts}
    finally:
        await profile.close()
