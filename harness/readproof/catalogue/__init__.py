"""From YAML to validated, typed cases, and from cases to runs."""
