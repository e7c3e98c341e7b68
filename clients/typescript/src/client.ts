import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { createClient, type Client as Stub, type Transport } from "@connectrpc/connect";
import { ApprovalService } from "./gen/headrace/executor/v1/approvals_pb.js";
import { FileService } from "./gen/headrace/executor/v1/files_pb.js";
import { Approval_State, type Approval, type Event, type File, type Run } from "./gen/headrace/executor/v1/resources_pb.js";
import { RunService } from "./gen/headrace/executor/v1/runs_pb.js";
import { encode } from "./json.js";
import { Retrier, type Policy } from "./retry.js";
import { openTransport, type Config } from "./transport.js";

const chunkSize = 256 << 10;

export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. A run goes on. */
  signal?: AbortSignal;
}

export interface RunOptions extends CallOptions {
  /** Shared by the runs that share session variables. */
  sessionId?: string;
  /** Makes a repeated request give the same run. If omitted it is random, which covers the client's own repeats. */
  requestId?: string;
  /** The ids of uploaded files. */
  files?: string[];
}

export interface WatchOptions extends CallOptions {
  /** The id of the last event received; from the start if omitted. */
  after?: string;
}

export interface Decision extends CallOptions {
  note?: string;
  /** The filled form. */
  data?: unknown;
}

/** Runs flows on a Headrace server. It dials at its first call, and throws a HeadraceError when a call fails. */
export class Client {
  /** Sends the key with every call, and serves any generated service through Connect's `createClient`. */
  readonly transport: Transport;
  /** These are such clients. They repeat nothing. */
  readonly runs: Stub<typeof RunService>;
  readonly approvals: Stub<typeof ApprovalService>;
  readonly files: Stub<typeof FileService>;
  readonly #policy: Policy;
  readonly #closing = new AbortController();

  constructor(config: Config = {}) {
    const { transport, sessions } = openTransport(config);
    this.transport = transport;
    this.runs = createClient(RunService, transport);
    this.approvals = createClient(ApprovalService, transport);
    this.files = createClient(FileService, transport);
    this.#policy = { patienceMs: config.patienceMs ?? 60_000, reached: false };
    setMaxListeners(0, this.#closing.signal);
    this.#closing.signal.addEventListener("abort", () => sessions.abort());
  }

  /** Ends the calls in flight. Their runs go on. */
  close(): void {
    this.#closing.abort(new Error("the client is closed"));
  }

  /** Returns a run as soon as it is accepted. */
  start(flow: string, input?: unknown, options: RunOptions = {}): Promise<Run> {
    return this.#start(flow, input, options, false);
  }

  /** Starts a run, and returns it when it ends or waits. */
  run(flow: string, input?: unknown, options: RunOptions = {}): Promise<Run> {
    return this.#start(flow, input, options, true);
  }

  /** Returns a run when it ends or waits. */
  wait(id: string, options: CallOptions = {}): Promise<Run> {
    return this.#repeat(options, ({ signal }) => this.runs.getRun({ id, wait: true }, { signal }));
  }

  /** Starts a run when the first event is asked for, and watches it. */
  async *stream(flow: string, input?: unknown, options: RunOptions = {}): AsyncGenerator<Event, void> {
    const run = await this.start(flow, input, options);
    yield* this.watch(run.id, { signal: options.signal });
  }

  /**
   * Yields a run's events until it ends. A broken stream is resumed without a gap or a repeat.
   * Leaving the loop does not cancel the run.
   */
  async *watch(id: string, options: WatchOptions = {}): AsyncGenerator<Event, void> {
    const [retrier, hangUp] = this.#begin(options);
    try {
      for (let after = options.after; ; ) {
        try {
          for await (const event of this.runs.watchRun({ id, after }, { signal: retrier.signal })) {
            retrier.answered();
            if (!event.id) continue; // A stream opens with an empty event.
            after = event.id;
            yield event;
          }
          return;
        } catch (error) {
          await retrier.pause(error);
        }
      }
    } finally {
      hangUp();
    }
  }

  /**
   * Approves. If an answer was lost and the same decision with the same note then stands, that counts as success.
   * Any other earlier decision gives the reason ALREADY_DECIDED.
   */
  approve(id: string, decision: Decision = {}): Promise<Approval> {
    return this.#decide(id, decision, Approval_State.APPROVED);
  }

  /** The opposite of `approve`. */
  reject(id: string, decision: Decision = {}): Promise<Approval> {
    return this.#decide(id, decision, Approval_State.REJECTED);
  }

  /** Stores a file for a run's `files`. `openAsBlob` of node:fs gives a file on disk without reading it whole. */
  upload(name: string, content: Uint8Array | Blob, options: CallOptions = {}): Promise<File> {
    const size = content instanceof Blob ? content.size : content.length;
    return this.#repeat(options, async ({ signal }) => {
      // Connect reports a file that cannot be read as it does a broken connection.
      let unreadable: unknown;
      async function* chunks() {
        try {
          for (let at = 0; at === 0 || at < size; at += chunkSize) {
            const part = content.slice(at, at + chunkSize);
            yield { name: at === 0 ? name : "", data: part instanceof Blob ? new Uint8Array(await part.arrayBuffer()) : part };
          }
        } catch (error) {
          if (error instanceof DOMException) unreadable = error;
          throw error;
        }
      }
      try {
        return await this.files.uploadFile(chunks(), { signal });
      } catch (error) {
        throw unreadable ?? error;
      }
    });
  }

  async #start(flow: string, input: unknown, options: RunOptions, wait: boolean): Promise<Run> {
    const { sessionId, files } = options;
    const request = { flow, inputJson: encode(input), sessionId, requestId: options.requestId || randomUUID(), files, wait };
    return this.#repeat(options, ({ signal }) => this.runs.startRun(request, { signal }));
  }

  async #decide(id: string, decision: Decision, state: Approval_State): Promise<Approval> {
    const request = { id, note: decision.note ?? "", dataJson: encode(decision.data) };
    return this.#repeat(decision, async (retrier) => {
      const { signal } = retrier;
      try {
        return await this.approvals[state === Approval_State.APPROVED ? "approve" : "reject"](request, { signal });
      } catch (error) {
        if (retrier.mayHaveDecided(error)) {
          const standing = await this.approvals.getApproval({ id }, { signal });
          if (standing.state === state && standing.note === request.note) return standing;
        }
        throw error;
      }
    });
  }

  async #repeat<T>(options: CallOptions, attempt: (retrier: Retrier) => Promise<T>): Promise<T> {
    const [retrier, hangUp] = this.#begin(options);
    try {
      for (;;) {
        try {
          const reply = await attempt(retrier);
          retrier.answered();
          return reply;
        } catch (error) {
          await retrier.pause(error);
        }
      }
    } finally {
      hangUp();
    }
  }

  /** Ties a call to its caller's signal and to `close`. AbortSignal.any would leave a trace of every call on both. */
  #begin({ signal }: CallOptions): [retrier: Retrier, hangUp: () => void] {
    const call = new AbortController();
    for (const source of signal ? [signal, this.#closing.signal] : [this.#closing.signal]) {
      source.throwIfAborted();
      source.addEventListener("abort", () => call.abort(source.reason), { signal: call.signal });
    }
    return [new Retrier(this.#policy, call.signal), () => call.abort()];
  }
}
