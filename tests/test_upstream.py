"""The adapters for AUN's own SDKs. Those SDKs are not part of the project, so nothing here runs them."""

import pytest

from readproof.agents.manifest import read_manifest
from readproof.agents.scaffold import write_agent
from readproof.errors import UsageError


@pytest.mark.parametrize(
    ("language", "imported"),
    [
        ("typescript", '"@agentunion/fastaun"'),
        ("javascript", '"./bundle.js"'),
        ("go", '"github.com/modelunion/aun-sdk-core/go"'),
    ],
)
def test_the_upstream_adapter_takes_the_place_of_the_sample_client(tmp_path, language, imported):
    sample = write_agent(language, tmp_path / "sample")
    adapter = write_agent(language, tmp_path / "upstream", upstream=True)
    assert imported in adapter.read_text("utf-8")
    assert imported not in sample.read_text("utf-8")
    kept = {path.name for path in sample.parent.iterdir()} - {"aun"}
    assert {path.name for path in adapter.parent.iterdir()} == kept
    assert "sample" not in read_manifest(adapter.parent / "agent.yaml").description


def test_for_python_the_built_in_agent_is_named_and_nothing_is_written(tmp_path):
    with pytest.raises(UsageError) as refusal:
        write_agent("python", tmp_path / "sdk", upstream=True)
    assert "--agent fastaun" in refusal.value.hint
    assert not (tmp_path / "sdk").exists()
