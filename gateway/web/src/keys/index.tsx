import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { useMay, useMe, usePages } from "../api/queries";
import { Remove } from "../resources/Remove";
import { Page } from "../ui/Page";
import { Loaded, More } from "../ui/States";
import { Time } from "../ui/Time";
import { NewKey } from "./NewKey";

function Expiry({ at }: { at: string | undefined }): ReactNode {
  if (!at) return "Never";
  return Date.parse(at) < Date.now() ? <span className="badge bad">Expired</span> : <Time at={at} />;
}

export default function Keys(): ReactNode {
  const me = useMe();
  const mayCreate = useMay("admin");
  const [creating, setCreating] = useState(false);
  const { query, items } = usePages(
    ["key list"],
    (page_token) => data(api.GET("/v1/keys", { params: { query: { page_token } } })),
    (page) => page.keys,
  );
  return (
    <Page
      title="Keys"
      lead={`Who may call the workspace ${me.workspace}, and with which role.`}
      actions={
        mayCreate && (
          <button className="primary" onClick={() => setCreating(true)}>
            <Plus size={16} aria-hidden /> New key
          </button>
        )
      }
    >
      <Loaded query={query}>
        {() => (
          <div className="card">
            <table className="resource-table">
              <thead>
                <tr>
                  <th>Name</th>
                  <th>Role</th>
                  <th className="wide-only">Created</th>
                  <th>Expires</th>
                  <th aria-label="Actions" />
                </tr>
              </thead>
              <tbody>
                {items.map(({ name = "", role, create_time, expire_time }) => (
                  <tr key={name}>
                    <td>
                      <span className="resource-name">{name}</span> {name === me.name && <span className="badge accent">You</span>}
                    </td>
                    <td>
                      <span className="badge">{role}</span>
                    </td>
                    <td className="wide-only muted">
                      <Time at={create_time} />
                    </td>
                    <td className="muted">
                      <Expiry at={expire_time} />
                    </td>
                    <td className="resource-actions">
                      <Remove
                        verb="Revoke"
                        what={`the key ${name}`}
                        remove={() => api.DELETE("/v1/keys/{name}", { params: { path: { name } } })}
                        onDone={query.refetch}
                      >
                        It stops working within two seconds, for good. {name === me.name && "You are signed in with it."}
                      </Remove>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </Loaded>
      <More query={query} />
      {creating && <NewKey onCreated={query.refetch} onClose={() => setCreating(false)} />}
    </Page>
  );
}
