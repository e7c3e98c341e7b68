# Has a model choose a branch, and streams the answer of that branch.
#
#   export OPENAI_API_KEY=... HEADRACE_MODEL=openai/gpt-4o-mini
#   headrace run examples/triage.yaml "I was charged twice this month"
name: triage
description: Answers a support message according to its topic.
nodes:
  - {name: Start, start: {}}

  # A router has a port for each route. The model reads the descriptions.
  - name: Topic
    router:
      mode: model
      routes:
        - {name: billing, description: "Charges, invoices and refunds"}
        - {name: technical, description: "Errors, outages and questions about set-up"}
      default_route: other

  # Prompts take references in single braces. A node that names no model uses HEADRACE_MODEL.
  - name: Billing
    model:
      system_prompt: You work in billing. Be brief, and promise no refund.
      prompt: "Answer this customer: {input}"

  - name: Technical
    model:
      system_prompt: You are a support engineer. Give numbered steps.
      prompt: "Answer this customer: {input}"

  - name: Other
    transform:
      template: 'A colleague will get back to you about "{{ input | truncate(60) }}".'

  # The branches that were not taken are skipped, so this runs once.
  - {name: Done, output: {}}

edges:
  - {from: Start, to: Topic}
  - {from: Topic, port: billing, to: Billing}
  - {from: Topic, port: technical, to: Technical}
  - {from: Topic, port: other, to: Other}
  - {from: Billing, to: Done}
  - {from: Technical, to: Done}
  - {from: Other, to: Done}
