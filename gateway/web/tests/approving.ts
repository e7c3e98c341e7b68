import type { Api } from "./fixtures";

/** Publishes the flow `payout`, which asks for approval of its input and gives what the approver answered. */
export async function publishPayout(api: Api, settings: object = {}): Promise<void> {
  await api.publish(`name: payout
nodes:
  - {name: Start, start: {}}
  - {name: Check, approval: ${JSON.stringify({ message: "{input}", ...settings })}}
  - {name: Answer, transform: {value: {note: "{Check.note}", data: "{Check.data}"}}}
  - {name: Done, output: {}}
`);
}

export async function ask(api: Api, message: string): Promise<{ run: string; id: string }> {
  const run = await api.run("payout", message);
  return { run: run.id!, id: run.approvals![0]!.id! };
}

/** A flow whose agent has the gated tool `refund`. */
export const gatedFlow = `name: support
nodes:
  - {name: Start, start: {}}
  - name: Helper
    agent:
      model: mock/chat
      tools:
        - name: refund
          description: Refund an order.
          parameters: {type: object, properties: {order: {type: string}, amount: {type: number}, reason: {type: string}}}
          transform: {value: refunded}
          requires_approval: true
  - {name: Done, output: {}}
`;
