"""An end-to-end test harness and cross-SDK conformance runner for multi-device read state."""

__version__ = "0.1.0"
