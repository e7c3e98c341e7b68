/** Flows for the tests of runs and of the test drawer. */

export const chat = `name: chat
nodes:
  - {name: Start, start: {}}
  - {name: Greet, reply: {text: "One moment."}}
  - {name: Answer, model: {prompt: "{input}"}, max_retries: 1, retry_interval: 10ms}
  - {name: Done, output: {}}
`;

export const refund = `name: refund
input_schema:
  type: object
  required: [order, amount]
  properties:
    order: {type: string}
    amount: {type: integer}
nodes:
  - {name: Start, start: {}}
  - {name: Review, approval: {message: "Refund {input.amount} for {input.order}?"}}
  - {name: Pay, transform: {value: {paid: "{input.amount}"}}}
  - {name: Done, output: {}}
`;

export const support = `name: support
nodes:
  - {name: Start, start: {}}
  - {name: Each, loop: {items: input, concurrency: 1}}
  - {name: Tidy, subflow: {flow: tidy}}
  - name: Clerk
    agent:
      model: mock/priced
      system_prompt: You help with orders.
      tools: [{calculator: {}}]
  - {name: Summary, model: {prompt: "Sum up: {current_output}"}, max_retries: 1, retry_interval: 10ms}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Each}
  - {from: Each, port: item, to: Tidy}
  - {from: Tidy, to: Each}
  - {from: Each, port: done, to: Clerk}
  - {from: Clerk, to: Summary}
  - {from: Summary, to: Done}
---
name: tidy
nodes:
  - {name: Start, start: {}}
  - {name: In/out, transform: {template: "Order {{ input }}"}}
  - {name: Done, output: {}}
`;

export const planned = `name: planned
agents:
  - {name: researcher, description: Gathers facts., capabilities: [research]}
  - {name: writer, description: Writes., capabilities: [writing]}
nodes:
  - {name: Start, start: {}}
  - {name: Plan, task_decomposer: {agents: [researcher, writer]}}
  - {name: Work, task_orchestrator: {agents: [researcher, writer]}}
  - {name: Done, output: {}}
`;

/** It has two steps for each item of its input, and three more. */
export const many = `name: many
nodes:
  - {name: Start, start: {}}
  - {name: Each, loop: {items: input}}
  - {name: Label, transform: {template: "Item {{ Each_item }}"}}
  - {name: Shout, transform: {template: "{{ current_output | upper }}"}}
  - {name: Done, output: {}}
edges:
  - {from: Start, to: Each}
  - {from: Each, port: item, to: Label}
  - {from: Label, to: Shout}
  - {from: Shout, to: Each}
  - {from: Each, port: done, to: Done}
`;

export const echo = `name: echo
nodes:
  - {name: Start, start: {}}
  - {name: Done, output: {}}
`;
