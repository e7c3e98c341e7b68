import type { Event, Text } from "./gen/headrace/executor/v1/resources_pb.js";

/** Puts streamed text together, and drops what a restart event voids. */
export class Transcript {
  #pieces: Text[] = [];

  /** Takes any event. */
  add({ event }: Event): void {
    if (event.case === "text") this.#pieces.push(event.value);
    if (event.case === "restart") this.#pieces = this.#pieces.filter((piece) => piece.step !== event.value.step);
  }

  /** Returns the text so far of the output node with this name, or of all, in the order in which it came. */
  text(output?: string): string {
    return this.#pieces.map((piece) => (!output || piece.output === output ? piece.text : "")).join("");
  }
}
