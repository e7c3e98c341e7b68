// Plays a scene of e2e/sdk_test.go with the TypeScript client, and prints what happens.
import assert from "node:assert/strict";
import { Approval_State, Client, decode, HeadraceError, JsonText, Run_State, Transcript } from "@headrace/client";

const client = new Client();
const print = (...words: unknown[]) => console.log(words.join(" "));
const reason = (call: Promise<unknown>) => call.catch((error: unknown) => (error instanceof HeadraceError ? error.reason : error));

async function calls() {
  print(await reason(client.run("missing")));

  const echo = await client.run("echo", { z: 12345678901234567890123n, a: "世界" }, { requestId: "once" });
  const again = await client.start("echo", null, { requestId: "once" });
  print(echo.outputJson, (decode(echo.outputJson) as { z: bigint }).z, again.id === echo.id);
  assert.equal((await client.run("echo", new JsonText('{"2":0,"1":0}'))).outputJson, '{"2":0,"1":0}');
  await assert.rejects(client.run("echo", { price: NaN }), /NaN has no JSON form, at "price"/);

  for (const content of [new Uint8Array(), new Blob(["0123456789".repeat(500_000)])]) {
    const file = await client.upload("digits.txt", content);
    print(file.size, (await client.run("attached", null, { files: [file.id] })).outputJson);
  }

  const run = await client.run("verdict");
  // The run waits, so only the signal can end this stream.
  const stop = new AbortController();
  await assert.rejects(async () => {
    for await (const event of client.watch(run.id, { signal: stop.signal })) stop.abort(new Error(`enough at ${event.id}`));
  }, /enough/);
  const id = run.approvals[0]!.id;
  await client.reject(id, { note: "no" });
  print(await reason(client.reject(id, { note: "no" })), (await client.wait(run.id)).outputJson);
}

async function story() {
  const transcript = new Transcript();
  for await (const each of client.stream("story", "x")) {
    transcript.add(each);
    const { event } = each;
    if (event.case === "reply") print("reply", event.value.text);
    if (event.case === "approval" && event.value.state === Approval_State.PENDING) {
      await client.approve(event.value.id, { data: { amount: 7 } });
      print("approved");
    }
    if (event.case === "text") print("text", transcript.text());
    if (event.case === "restart") print("restart");
    if (event.case === "run" && event.value.state === Run_State.SUCCEEDED) print("output", event.value.outputJson);
  }
}

async function flaky() {
  print((await client.run("busy")).id);
  print((await client.approve("ours", { note: "yes" })).note);
  print(await reason(client.approve("theirs", { note: "yes" })));
  print((await client.upload("a", new Uint8Array(600_000))).size);
}

await { calls, story, flaky }[process.argv[2] as "calls" | "story" | "flaky"]();
client.close();
