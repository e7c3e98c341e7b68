import { setTimeout } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";
import { HeadraceError } from "./errors.js";

const firstPauseMs = 100;
const longestPauseMs = 2000;
// The patience with a server that has never answered, so that a wrong address or certificate shows soon.
const firstContactMs = 3000;

/** What the calls of one client share. */
export interface Policy {
  patienceMs: number;
  reached: boolean;
}

/** Paces the attempts of one call. */
export class Retrier {
  #last = 0;
  #paused = 0;
  #lost = false;

  constructor(
    private readonly policy: Policy,
    readonly signal: AbortSignal,
  ) {}

  /** Notes that the server is there, and starts afresh. */
  answered(): void {
    this.policy.reached = true;
    this.#last = this.#paused = 0;
  }

  /** Resolves when it is time for another attempt, or throws the error to end with. */
  async pause(error: unknown): Promise<void> {
    this.signal.throwIfAborted();
    if (!(error instanceof ConnectError)) throw error;
    const failure = new HeadraceError(error);
    this.#lost ||= failure.broken;
    this.policy.reached ||= failure.reason !== "";
    const patience = this.policy.reached ? this.policy.patienceMs : Math.min(this.policy.patienceMs, firstContactMs);
    this.#last = Math.min(Math.max(2 * this.#last, firstPauseMs), longestPauseMs);
    const pause = failure.retryAfterMs + (this.#last * (1 + Math.random())) / 2;
    this.#paused += pause;
    const overloaded = failure.code === Code.ResourceExhausted && failure.retryAfterMs > 0;
    if (!(failure.broken || overloaded) || this.#paused > patience) throw failure;
    await setTimeout(pause, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Whether the decision that stands in the way may be that of an earlier attempt. */
  mayHaveDecided(error: unknown): boolean {
    return this.#lost && error instanceof ConnectError && new HeadraceError(error).reason === "ALREADY_DECIDED";
  }
}
