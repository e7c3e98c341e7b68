import { fromBinary } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { DurationSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";

// Without a status from the server, these are the ways in which Connect reports a connection that broke.
const cutOff = [Code.Aborted, Code.Canceled, Code.DataLoss, Code.Internal, Code.InvalidArgument, Code.Unknown];

/** A call that failed. A run that fails is not one: see its `state` and `error`. */
export class HeadraceError extends Error {
  override readonly name = "HeadraceError";
  readonly code: Code;
  /** A constant such as "FLOW_NOT_FOUND". It is empty if the failure is not the server's answer. */
  readonly reason: string;
  /** The pause that the server asked for, or 0. */
  readonly retryAfterMs: number;

  /** Reads what a generated client threw. */
  constructor(cause: ConnectError) {
    const reason = new TextDecoder().decode(firstField(cause, "google.rpc.ErrorInfo"));
    const answered = reason !== "" || cause.metadata.has("grpc-status");
    const code = !answered && cutOff.includes(cause.code) ? Code.Unavailable : cause.code;
    super(`${reason || Code[code]}: ${cause.rawMessage}`, { cause });
    this.code = code;
    this.reason = reason;
    const delay = fromBinary(DurationSchema, firstField(cause, "google.rpc.RetryInfo"));
    this.retryAfterMs = Number(delay.seconds) * 1000 + Math.ceil(delay.nanos / 1e6);
  }

  /** Whether the server or the way to it failed, so that the call may or may not have had its effect. */
  get broken(): boolean {
    return this.code === Code.Unavailable || (this.code === Code.Internal && !this.reason);
  }
}

/** Returns field 1 of a detail, which is all that is needed of ErrorInfo (its reason) and RetryInfo (its delay). */
function firstField(error: ConnectError, type: string): Uint8Array {
  for (const detail of error.details) {
    if (!("type" in detail) || detail.type !== type) continue;
    for (const reader = new BinaryReader(detail.value); reader.pos < reader.len; ) {
      const [field, wire] = reader.tag();
      if (field === 1 && wire === WireType.LengthDelimited) return reader.bytes();
      reader.skip(wire, field);
    }
  }
  return new Uint8Array();
}
