"""The streaming path of POST /v1/agent, beside LiteLLM's proxy."""
