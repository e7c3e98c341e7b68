# One flow, started by a webhook and by a schedule.
#
#   export SHOP_SECRET=whsec_$(openssl rand -base64 32)
#   headrace apply examples/triggers.yaml
#   headrace serve
#
# `headrace triggers list` shows the address and the next time. docs/triggers.md has a signed request for curl.
name: note-order
nodes:
  - {name: Start, start: {}}
  - {name: Note, transform: {value: "Order {input.order}: {input.event}"}}
  - {name: Out, output: {}}
---
kind: connection
name: shop
type: webhook
secret_env: SHOP_SECRET
---
kind: trigger
name: order-paid
flow: note-order
webhook: {connection: shop}
input: {order: "{body.order}", event: paid}
---
kind: trigger
name: weekly-order
flow: note-order
cron: 30 8 * * MON
time_zone: Europe/Oslo
input: {order: standing, event: "due at {time}"}
