# List prices in US dollars, as the table of LiteLLM 1.116.0 gave them when read on 2027-01-04.
# docs/model-gateway.md describes the fields.
openai/gpt-4.1: {input: 2, output: 8, cache_read: 0.5, max_input: 1047576, max_output: 32768}
openai/gpt-4.1-2025-04-14: {input: 2, output: 8, cache_read: 0.5, max_input: 1047576, max_output: 32768}
openai/gpt-4.1-mini: {input: 0.4, output: 1.6, cache_read: 0.1, max_input: 1047576, max_output: 32768}
openai/gpt-4.1-mini-2025-04-14: {input: 0.4, output: 1.6, cache_read: 0.1, max_input: 1047576, max_output: 32768}
openai/gpt-4.1-nano: {input: 0.1, output: 0.4, cache_read: 0.025, max_input: 1047576, max_output: 32768}
openai/gpt-4.1-nano-2025-04-14: {input: 0.1, output: 0.4, cache_read: 0.025, max_input: 1047576, max_output: 32768}
openai/gpt-4o: {input: 2.5, output: 10, cache_read: 1.25, max_input: 128000, max_output: 16384}
openai/gpt-4o-2024-05-13: {input: 5, output: 15, max_input: 128000, max_output: 4096}
openai/gpt-4o-2024-08-06: {input: 2.5, output: 10, cache_read: 1.25, max_input: 128000, max_output: 16384}
openai/gpt-4o-2024-11-20: {input: 2.5, output: 10, cache_read: 1.25, max_input: 128000, max_output: 16384}
openai/gpt-4o-mini: {input: 0.15, output: 0.6, cache_read: 0.075, max_input: 128000, max_output: 16384}
openai/gpt-4o-mini-2024-07-18: {input: 0.15, output: 0.6, cache_read: 0.075, max_input: 128000, max_output: 16384}
openai/gpt-5: {input: 1.25, output: 10, cache_read: 0.125, max_input: 272000, max_output: 128000}
openai/gpt-5-2025-08-07: {input: 1.25, output: 10, cache_read: 0.125, max_input: 272000, max_output: 128000}
openai/gpt-5-mini: {input: 0.25, output: 2, cache_read: 0.025, max_input: 272000, max_output: 128000}
openai/gpt-5-mini-2025-08-07: {input: 0.25, output: 2, cache_read: 0.025, max_input: 272000, max_output: 128000}
openai/gpt-5-nano: {input: 0.05, output: 0.4, cache_read: 0.005, max_input: 272000, max_output: 128000}
openai/gpt-5-nano-2025-08-07: {input: 0.05, output: 0.4, cache_read: 0.005, max_input: 272000, max_output: 128000}
openai/gpt-5.1: {input: 1.25, output: 10, cache_read: 0.125, max_input: 272000, max_output: 128000}
openai/gpt-5.1-2025-11-13: {input: 1.25, output: 10, cache_read: 0.125, max_input: 272000, max_output: 128000}
openai/gpt-5.2: {input: 1.75, output: 14, cache_read: 0.175, max_input: 272000, max_output: 128000}
openai/gpt-5.2-2025-12-11: {input: 1.75, output: 14, cache_read: 0.175, max_input: 272000, max_output: 128000}
openai/gpt-5.4: {input: 2.5, output: 15, cache_read: 0.25, long_above: 272000, long_input: 5, long_output: 22.5, max_input: 1050000, max_output: 128000}
openai/gpt-5.4-2026-03-05: {input: 2.5, output: 15, cache_read: 0.25, long_above: 272000, long_input: 5, long_output: 22.5, max_input: 1050000, max_output: 128000}
openai/gpt-5.4-mini: {input: 0.75, output: 4.5, cache_read: 0.075, max_input: 272000, max_output: 128000}
openai/gpt-5.4-mini-2026-03-17: {input: 0.75, output: 4.5, cache_read: 0.075, max_input: 272000, max_output: 128000}
openai/gpt-5.4-nano: {input: 0.2, output: 1.25, cache_read: 0.02, max_input: 272000, max_output: 128000}
openai/gpt-5.4-nano-2026-03-17: {input: 0.2, output: 1.25, cache_read: 0.02, max_input: 272000, max_output: 128000}
openai/gpt-5.5: {input: 5, output: 30, cache_read: 0.5, long_above: 272000, long_input: 10, long_output: 45, max_input: 1050000, max_output: 128000}
openai/gpt-5.5-2026-04-23: {input: 5, output: 30, cache_read: 0.5, long_above: 272000, long_input: 10, long_output: 45, max_input: 1050000, max_output: 128000}
openai/gpt-5.6: {input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long_above: 272000, long_input: 10, long_output: 45, max_input: 922000, max_output: 128000}
openai/o1: {input: 15, output: 60, cache_read: 7.5, max_input: 200000, max_output: 100000}
openai/o1-2024-12-17: {input: 15, output: 60, cache_read: 7.5, max_input: 200000, max_output: 100000}
openai/o3: {input: 2, output: 8, cache_read: 0.5, max_input: 200000, max_output: 100000}
openai/o3-2025-04-16: {input: 2, output: 8, cache_read: 0.5, max_input: 200000, max_output: 100000}
openai/o3-mini: {input: 1.1, output: 4.4, cache_read: 0.55, max_input: 200000, max_output: 100000}
openai/o3-mini-2025-01-31: {input: 1.1, output: 4.4, cache_read: 0.55, max_input: 200000, max_output: 100000}
openai/o4-mini: {input: 1.1, output: 4.4, cache_read: 0.275, max_input: 200000, max_output: 100000}
openai/o4-mini-2025-04-16: {input: 1.1, output: 4.4, cache_read: 0.275, max_input: 200000, max_output: 100000}
openai/text-embedding-3-large: {input: 0.13}
openai/text-embedding-3-small: {input: 0.02}
openai/text-embedding-ada-002: {input: 0.1}
anthropic/claude-haiku-4-5: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25, max_input: 200000, max_output: 64000}
anthropic/claude-haiku-4-5-20251001: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25, max_input: 200000, max_output: 64000}
anthropic/claude-haiku-5-5: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125, long_above: 100000, long_input: 0.5, long_output: 2.5, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-4-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 200000, max_output: 64000}
anthropic/claude-opus-4-5-20251101: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 200000, max_output: 64000}
anthropic/claude-opus-4-6: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-4-7: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-4-8: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-5-5: {input: 4, output: 20, cache_read: 0.2, cache_write: 5, max_input: 1000000, max_output: 128000}
anthropic/claude-opus-5-6: {input: 4, output: 20, cache_read: 0.2, cache_write: 5, max_input: 1000000, max_output: 128000}
anthropic/claude-sonnet-4-5: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, max_input: 200000, max_output: 64000}
anthropic/claude-sonnet-4-5-20250929: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, max_input: 200000, max_output: 64000}
anthropic/claude-sonnet-4-6: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, max_input: 1000000, max_output: 128000}
anthropic/claude-sonnet-5: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, max_input: 1000000, max_output: 128000}
anthropic/claude-sonnet-5-5: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, max_input: 1000000, max_output: 128000}
anthropic/claude-sonnet-5-6: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, max_input: 1000000, max_output: 128000}
gemini/gemini-2.5-flash: {input: 0.3, output: 2.5, cache_read: 0.03, max_input: 1048576, max_output: 65536}
gemini/gemini-2.5-flash-lite: {input: 0.1, output: 0.4, cache_read: 0.01, max_input: 1048576, max_output: 65536}
gemini/gemini-2.5-pro: {input: 1.25, output: 10, cache_read: 0.125, long_above: 200000, long_input: 2.5, long_output: 15, max_input: 1048576, max_output: 65536}
gemini/gemini-3-flash-preview: {input: 0.5, output: 3, cache_read: 0.05, max_input: 1048576, max_output: 65536}
gemini/gemini-3.1-pro-preview: {input: 2, output: 12, cache_read: 0.2, long_above: 200000, long_input: 4, long_output: 18, max_input: 1048576, max_output: 65536}
gemini/gemini-3.5-flash: {input: 1.5, output: 9, cache_read: 0.15, max_input: 1048576, max_output: 65536}
gemini/gemini-3.6-flash: {input: 0.75, output: 3.75, cache_read: 0.075, max_input: 1048576, max_output: 65536}
gemini/gemini-3.7-flash: {input: 0.75, output: 3.75, cache_read: 0.075, max_input: 1048576, max_output: 65536}
gemini/gemini-3.8-flash: {input: 0.75, output: 3.75, cache_read: 0.075, max_input: 1048576, max_output: 65536}
gemini/gemini-embedding-001: {input: 0.15}
deepseek/deepseek-chat: {input: 0.28, output: 0.42, cache_read: 0.028, max_input: 131072, max_output: 8192}
deepseek/deepseek-reasoner: {input: 0.28, output: 0.42, cache_read: 0.028, max_input: 131072, max_output: 65536}
deepseek/deepseek-v4-flash: {input: 0.3, output: 1.2, cache_read: 0.006, max_input: 1000000, max_output: 393216}
deepseek/deepseek-v4-pro: {input: 1.32, output: 3.96, cache_read: 0.044, max_input: 1000000, max_output: 393216}
groq/openai/gpt-oss-120b: {input: 0.33, output: 0.71, cache_read: 0.165, max_input: 131072, max_output: 65536}
groq/openai/gpt-oss-20b: {input: 0.17, output: 0.36, cache_read: 0.09, max_input: 131072, max_output: 65536}
mistral/mistral-embed: {input: 0.1, cache_read: 0.01}
mistral/mistral-large-3: {input: 0.5, output: 1.5, cache_read: 0.05, max_input: 262144, max_output: 262144}
kimi/kimi-k2.5: {input: 0.6, output: 3, cache_read: 0.1, max_input: 262144, max_output: 262144}
kimi/kimi-k2.6: {input: 0.95, output: 4, cache_read: 0.16, max_input: 262144, max_output: 262144}
bedrock/amazon.nova-lite-v1:0: {input: 0.06, output: 0.24, cache_read: 0.015, max_input: 300000, max_output: 10000}
bedrock/amazon.nova-micro-v1:0: {input: 0.035, output: 0.14, cache_read: 0.00875, max_input: 128000, max_output: 10000}
bedrock/amazon.nova-pro-v1:0: {input: 0.8, output: 3.2, cache_read: 0.2, max_input: 300000, max_output: 10000}
bedrock/amazon.titan-embed-text-v1: {input: 0.1}
bedrock/amazon.titan-embed-text-v2:0: {input: 0.02}
bedrock/cohere.embed-english-v3: {input: 0.1}
bedrock/cohere.embed-multilingual-v3: {input: 0.1}
bedrock/cohere.embed-v4:0: {input: 0.12}
bedrock/cohere.rerank-v3-5:0: {search: 0.002}
bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25, max_input: 200000, max_output: 64000}
bedrock/global.anthropic.claude-opus-4-5-20251101-v1:0: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 200000, max_output: 64000}
bedrock/global.anthropic.claude-opus-4-6-v1: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
bedrock/global.anthropic.claude-opus-4-7: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
bedrock/global.anthropic.claude-opus-4-8: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
bedrock/global.anthropic.claude-opus-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25, max_input: 1000000, max_output: 128000}
bedrock/global.anthropic.claude-sonnet-4-5-20250929-v1:0: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, long_above: 200000, long_input: 6, long_output: 22.5, max_input: 200000, max_output: 64000}
bedrock/global.anthropic.claude-sonnet-4-6: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75, max_input: 1000000, max_output: 64000}
bedrock/global.anthropic.claude-sonnet-5: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, max_input: 1000000, max_output: 128000}
bedrock/stability.sd3-5-large-v1:0: {image: 0.08}
bedrock/stability.stable-image-core-v1:1: {image: 0.04}
bedrock/stability.stable-image-ultra-v1:1: {image: 0.14}
bedrock/us.amazon.nova-lite-v1:0: {input: 0.06, output: 0.24, cache_read: 0.015, max_input: 300000, max_output: 10000}
bedrock/us.amazon.nova-micro-v1:0: {input: 0.035, output: 0.14, cache_read: 0.00875, max_input: 128000, max_output: 10000}
bedrock/us.amazon.nova-pro-v1:0: {input: 0.8, output: 3.2, cache_read: 0.2, max_input: 300000, max_output: 10000}
bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0: {input: 1.1, output: 5.5, cache_read: 0.11, cache_write: 1.375, max_input: 200000, max_output: 64000}
bedrock/us.anthropic.claude-opus-4-5-20251101-v1:0: {input: 5.5, output: 27.5, cache_read: 0.55, cache_write: 6.875, max_input: 200000, max_output: 64000}
bedrock/us.anthropic.claude-opus-4-6-v1: {input: 5.5, output: 27.5, cache_read: 0.55, cache_write: 6.875, max_input: 1000000, max_output: 128000}
bedrock/us.anthropic.claude-opus-4-7: {input: 5.5, output: 27.5, cache_read: 0.55, cache_write: 6.875, max_input: 1000000, max_output: 128000}
bedrock/us.anthropic.claude-opus-4-8: {input: 5.5, output: 27.5, cache_read: 0.55, cache_write: 6.875, max_input: 1000000, max_output: 128000}
bedrock/us.anthropic.claude-opus-5: {input: 5.5, output: 27.5, cache_read: 0.55, cache_write: 6.875, max_input: 1000000, max_output: 128000}
bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0: {input: 3.3, output: 16.5, cache_read: 0.33, cache_write: 4.125, long_above: 200000, long_input: 6.6, long_output: 24.75, max_input: 200000, max_output: 64000}
bedrock/us.anthropic.claude-sonnet-4-6: {input: 3.3, output: 16.5, cache_read: 0.33, cache_write: 4.125, max_input: 1000000, max_output: 64000}
bedrock/us.anthropic.claude-sonnet-5: {input: 2.2, output: 11, cache_read: 0.22, cache_write: 2.75, max_input: 1000000, max_output: 128000}
