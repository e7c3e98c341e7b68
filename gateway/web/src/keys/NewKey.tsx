import { useMutation } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import type { Role } from "../api/queries";
import { Field, Select } from "../resources/Field";
import { Copy } from "../ui/Copy";
import { Dialog } from "../ui/Dialog";
import { Failure } from "../ui/States";

const powers: Record<Role, string> = {
  caller: "Starts runs and reads their answers. For a backend that calls flows.",
  approver: "Reads runs and decides approvals.",
  viewer: "Reads definitions, runs and usage, and changes nothing.",
  editor: "Publishes definitions, and starts and reads runs.",
  admin: "Does everything, and manages keys and budgets.",
};
const roles = { caller: "Caller", approver: "Approver", viewer: "Viewer", editor: "Editor", admin: "Admin" };
const lifetimes = { "1d": "In a day", "7d": "In 7 days", "30d": "In 30 days", "90d": "In 90 days", "365d": "In a year", never: "Never" };

function Secret({ secret, onClose }: { secret: string; onClose: () => void }): ReactNode {
  return (
    <>
      <div className="notice warn">
        <TriangleAlert size={16} aria-hidden />
        <div>Copy the secret now. It is not shown again.</div>
      </div>
      <Field label="Secret">
        {(control) => (
          <input
            {...control}
            autoFocus
            onFocus={({ target }) => target.select()}
            className="mono"
            readOnly
            autoComplete="off"
            value={secret}
          />
        )}
      </Field>
      <div className="row end">
        <Copy text={secret} />
        <button onClick={onClose}>Done</button>
      </div>
    </>
  );
}

export function NewKey({ onCreated, onClose }: { onCreated: () => unknown; onClose: () => void }): ReactNode {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("caller");
  const [lifetime, setLifetime] = useState<keyof typeof lifetimes>("90d");
  const creation = useMutation({
    // The answer holds the secret, so it is dropped with the dialog.
    gcTime: 0,
    networkMode: "always",
    mutationFn: () => {
      const expire_time = lifetime === "never" ? undefined : new Date(Date.now() + parseInt(lifetime) * 86_400_000).toISOString();
      return data(api.POST("/v1/keys", { body: { name: name.trim(), role, expire_time } }));
    },
    onSuccess: () => void onCreated(),
  });
  return (
    <Dialog title={creation.data ? `The key ${creation.data.name}` : "New key"} onClose={onClose}>
      {creation.data ? (
        <Secret secret={creation.data.secret ?? ""} onClose={onClose} />
      ) : (
        <form className="stack" onSubmit={(event) => (event.preventDefault(), creation.mutate())}>
          <Field label="Name" help="It appears in the audit log, in usage and on decisions.">
            {(control) => (
              <input
                {...control}
                required
                autoComplete="off"
                placeholder="billing-api"
                value={name}
                onChange={({ target }) => setName(target.value)}
              />
            )}
          </Field>
          <Select label="Role" help={powers[role]} options={roles} value={role} onChange={setRole} />
          <Select label="Expires" options={lifetimes} value={lifetime} onChange={setLifetime} />
          <Failure error={creation.error} />
          <div className="row end">
            <button type="button" onClick={onClose}>
              Cancel
            </button>
            <button className="primary" disabled={creation.isPending}>
              Create
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}
