// Streams a flow's answer, and approves whatever the flow asks.
//
//   export HEADRACE_SERVER=127.0.0.1:9090 HEADRACE_API_KEY=...
//   node stream.ts hello Ada
import { Approval_State, Client } from "@headrace/client";

const [flow = "hello", question] = process.argv.slice(2);
const client = new Client();
try {
  for await (const { event } of client.stream(flow, question)) {
    if (event.case === "text") {
      process.stdout.write(event.value.text);
    } else if (event.case === "restart") {
      console.log("\n[the answer starts again]");
    } else if (event.case === "approval" && event.value.state === Approval_State.PENDING) {
      await client.approve(event.value.id, { note: "Fine by me" });
    } else if (event.case === "run" && event.value.error) {
      throw new Error(`${event.value.error.reason}: ${event.value.error.message}`);
    }
  }
  console.log();
} finally {
  client.close();
}
