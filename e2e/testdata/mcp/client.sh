# The client under test. The suite adds its server's URL, and may name the calls to make in its context.
exec "$HEADRACE" run e2e/testdata/mcp/client.yaml --input-json "{\"url\": \"$1\", \"context\": ${MCP_CONFORMANCE_CONTEXT:-null}}"
