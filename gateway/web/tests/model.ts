import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ChatRequest {
  model: string;
  messages: { role: string; content?: unknown }[];
  tools?: { function: { name: string } }[];
}

/** One answer. In a list of pieces, a promise holds the stream until it resolves: see `gate`. */
export type Answer = string | (string | Promise<unknown>)[] | { tool: string; arguments: object } | { status: number; message: string };

/** Holds a streamed answer for as long as a test likes: `model.say(["Hel", held.wait, "lo"])`, then `held.open()`. */
export function gate(): { wait: Promise<void>; open(): void } {
  let open!: () => void;
  const wait = new Promise<void>((resolve) => (open = resolve));
  return { wait, open };
}

/** Texts that share words get vectors that lie close. */
function embed(text: string): number[] {
  const vector = new Array<number>(64).fill(0.01);
  for (const word of text.toLowerCase().split(/[^\p{L}\p{N}]+/u)) {
    vector[[...word].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)!) % 64, 7)]! += 1;
  }
  return vector;
}

function reply(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
}

/** A scripted server with OpenAI's API, for the models `mock/chat` and `mock/embed`. */
export class MockModel {
  /** The chat requests so far. */
  readonly requests: ChatRequest[] = [];
  /** Answers once the script is used up. */
  otherwise: (request: ChatRequest) => Answer = () => "Hello from the model.";
  private readonly script: Answer[] = [];
  private readonly server = createServer((request, response) => void this.serve(request, response));

  /** Adds answers to the script, one for each call. */
  say(...answers: Answer[]): void {
    this.script.push(...answers);
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    switch (request.url) {
      case "/v1/models":
        return reply(response, 200, { object: "list", data: ["chat", "embed"].map((id) => ({ id, object: "model" })) });
      case "/v1/embeddings": {
        const { input } = (await json(request)) as { input: string | string[] };
        const data = [input].flat().map((text, index) => ({ index, embedding: embed(text) }));
        return reply(response, 200, { data, usage: { prompt_tokens: data.length, total_tokens: data.length } });
      }
      case "/v1/chat/completions": {
        const chat = (await json(request)) as ChatRequest;
        this.requests.push(chat);
        return this.stream(this.script.shift() ?? this.otherwise(chat), response);
      }
      default:
        return reply(response, 404, { error: { message: "no such path" } });
    }
  }

  private async stream(answer: Answer, response: ServerResponse): Promise<void> {
    if (typeof answer === "object" && "status" in answer) return reply(response, answer.status, { error: { message: answer.message } });
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    const send = (chunk: object): boolean => response.write(`data: ${JSON.stringify({ object: "chat.completion.chunk", ...chunk })}\n\n`);
    const delta = (change: object, finish?: string): boolean => send({ choices: [{ index: 0, delta: change, finish_reason: finish }] });
    if (typeof answer === "object" && "tool" in answer) {
      const call = { name: answer.tool, arguments: JSON.stringify(answer.arguments) };
      delta({ tool_calls: [{ index: 0, id: `call_${this.requests.length}`, type: "function", function: call }] }, "tool_calls");
    } else {
      for (const piece of [answer].flat()) {
        if (typeof piece === "string") delta({ content: piece });
        else await piece;
      }
      delta({}, "stop");
    }
    send({ choices: [], usage: { prompt_tokens: 120, completion_tokens: 30, total_tokens: 150 } });
    response.end("data: [DONE]\n\n");
  }
}
