# What the manual's examples name without defining it.
{kind: connection, name: shop, type: http, base_url: "https://shop.example"}
---
{kind: connection, name: crm, type: mcp, base_url: "https://crm.example/mcp"}
---
{kind: connection, name: search, type: tavily}
---
{kind: connection, name: aws, type: aws, region: us-east-1}
---
{kind: guardrail, name: house, rules: [{secrets: {}}]}
---
{name: refund, nodes: [{name: Start, start: {}}, {name: Done, output: {}}]}
---
{name: note-order, nodes: [{name: Start, start: {}}, {name: Done, output: {}}]}
---
{kind: connection, name: shop-db, type: postgres, base_url: "postgres://reader@db.example/shop"}
---
{kind: connection, name: our-nats, type: nats, base_url: "nats://nats.example:4222"}
---
{kind: connection, name: backend, type: webhook, base_url: "https://api.example/headrace", secret_env: SECRET}
