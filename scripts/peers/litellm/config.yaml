# LiteLLM's proxy as a peer for Headrace's benchmarks. `scripts/setup-servers.sh litellm` installs it.
model_list:
  - model_name: openai/gpt-4o-mini
    litellm_params: {model: openai/gpt-4o-mini, api_base: os.environ/MOCK_URL, api_key: mock}
litellm_settings:
  telemetry: false
