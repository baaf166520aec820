"""What the Station says of itself. Upstream's SDK checks it before it uses any credential."""

from readproof.profiles.arkret.reference.formats import STATION_ID, did_url
from readproof.values import JsonObject

TRUST_DOMAIN = "ak:trust_domain:station.test"


def description(origin: str) -> JsonObject:
    """`origin` is the one that the client asked, which the description has to confirm."""
    return {
        "service_id": STATION_ID,
        "service_resolution": {
            "did": did_url(STATION_ID, "").removesuffix("#"),
            "method_history_head": "unverified",
            "version_id": "unverified",
        },
        "trust_domain": TRUST_DOMAIN,
        "service_kind": "station",
        "protocol_version": "1.0",
        "supported_profiles": [],
        "supported_operation_bundles": [
            f"ak.operation_bundle.station.{name}.v1" for name in ("describe", "http_core_current")
        ],
        "transport_bindings": [
            {"kind": "http_json", "base_url": f"{origin}/", "extension_profile_required": None}
        ],
        "supported_features": [],
        "authentication_metadata": {
            "account_authority": {"origin": origin, "gate_account_base_url": f"{origin}/_arkret/gate/account"}
        },
        "limits": {},
        "plaintext_visibility": {},
        "verified_profiles": [],
        "interop_surfaces": [],
        "development_mode": True,
        "rate_limit_policy": {"policy_version": "1"},
    }
