import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { type Definition, published } from "../api/definitions";
import { Failure } from "../ui/States";

interface Props {
  initial: string;
  action: string;
  /** Gets a name that no published flow has. */
  onName: (name: string) => void;
  /** Offered when the name is taken. */
  onExisting?: (flow: Definition) => void;
}

export function NameForm({ initial, action, onName, onExisting }: Props): ReactNode {
  const [typed, setName] = useState<string>();
  const name = typed ?? initial;
  const check = useMutation({
    mutationFn: async () => {
      const wanted = name.trim().normalize("NFC");
      if (!/^(?!\.+$)[\p{L}\p{M}\p{N} _.-]{1,128}$/u.test(wanted))
        throw new Error("A name is up to 128 letters, digits, spaces, -, _ and dots.");
      const taken = await published("flow", wanted);
      if (!taken) onName(wanted);
      return taken;
    },
  });
  const taken = check.data?.name === name.trim().normalize("NFC") ? check.data : undefined;
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        check.mutate();
      }}
    >
      <label className="field">
        <span>Name</span>
        <input
          required
          placeholder="support-triage"
          value={name}
          aria-invalid={!!taken}
          onChange={(event) => {
            setName(event.target.value);
            check.reset();
          }}
        />
      </label>
      <Failure error={taken ? new Error(`A flow named ${taken.name} exists already. Choose another name.`) : check.error} />
      <div className="row end">
        {taken && onExisting && (
          <button type="button" onClick={() => onExisting(taken)}>
            Open as a change to it
          </button>
        )}
        <button className="primary" disabled={check.isPending}>
          {action}
        </button>
      </div>
    </form>
  );
}
