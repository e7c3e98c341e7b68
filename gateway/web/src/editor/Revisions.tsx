import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, data } from "../api/client";
import { type Definition, overtaken, published } from "../api/definitions";
import { queries, useMay, usePages } from "../api/queries";
import { Dialog } from "../ui/Dialog";
import { Diff } from "../ui/Diff";
import { Failure, Loaded, More } from "../ui/States";
import { Time } from "../ui/Time";

const kind = "flow";

function Comparison({ name, from, to }: { name: string; from: number; to: number }): ReactNode {
  const source = async (revision: number): Promise<string> =>
    revision ? ((await published(kind, `${name}@${revision}`))?.source ?? "") : "";
  const query = useQuery({
    queryKey: ["sources", name, from, to],
    queryFn: () => Promise.all([source(from), source(to)]),
    staleTime: Infinity,
  });
  const label = from ? `From revision ${from} to ${to}` : `Revision ${to}`;
  return <Loaded query={query}>{([before, after]) => <Diff before={before} after={after} label={label} />}</Loaded>;
}

interface Props {
  name: string;
  onRolledBack: (restored: Definition) => void;
  onClose: () => void;
}

/** A flow's revisions: what each changed, their aliases, and the way back to one. */
export function Revisions({ name, onRolledBack, onClose }: Props): ReactNode {
  const mayEdit = useMay("editor");
  const { query, items } = usePages(
    ["flows", "revisions", name],
    (page_token) => data(api.GET("/v1/definitions/{kind}/{name}/revisions", { params: { path: { kind, name }, query: { page_token } } })),
    (page) => page.definitions,
  );
  const [picked, setPicked] = useState<{ revision?: number; against?: number }>({});
  const [alias, setAlias] = useState("");
  const index = Math.max(
    0,
    items.findIndex(({ revision }) => revision === picked.revision),
  );
  const { revision = 0, aliases = [] } = items[index] ?? {};
  const against = picked.against ?? items[index + 1]?.revision ?? (query.hasNextPage ? revision - 1 : 0);
  const params = { path: { kind, name: `${name}@${revision}` } };
  const etag = items[0]?.etag;

  const write = useMutation({
    mutationFn: async (change: { alias: string; remove?: boolean } | "rollback") => {
      if (change === "rollback")
        return onRolledBack(await data(api.POST("/v1/definitions/{kind}/{name}:rollback", { params, body: { etag } })));
      await api.POST("/v1/definitions/{kind}/{name}:setAlias", { params, body: { ...change, etag } });
      setAlias("");
    },
    onSettled: () => queries.invalidateQueries({ queryKey: ["flows"] }),
  });

  return (
    <Dialog title={`Revisions of ${name}`} wide onClose={onClose}>
      <Loaded query={query}>
        {() => (
          <div className="editor-revisions">
            <div role="group" aria-label="Revisions">
              {items.map((item, i) => (
                <button key={item.revision} aria-pressed={i === index} onClick={() => setPicked({ revision: item.revision })}>
                  <span className="row">
                    Revision {item.revision} {i === 0 && <span className="badge good">current</span>}
                    {item.aliases?.map((one) => (
                      <span key={one} className="badge accent">
                        {one}
                      </span>
                    ))}
                  </span>
                  <span className="muted small">
                    {item.author} · <Time at={item.create_time} />
                  </span>
                </button>
              ))}
              <More query={query} />
            </div>
            <div className="stack">
              <div className="row">
                <label className="row grow">
                  Compare with
                  <select value={against} onChange={(event) => setPicked({ revision, against: Number(event.target.value) })}>
                    {items.map(
                      (item) =>
                        item.revision !== revision && (
                          <option key={item.revision} value={item.revision}>
                            revision {item.revision}
                          </option>
                        ),
                    )}
                    <option value={0}>nothing</option>
                  </select>
                </label>
                {mayEdit && index > 0 && (
                  <button
                    disabled={write.isPending}
                    title="Publishes this text again as a new revision, and moves no alias"
                    onClick={() => write.mutate("rollback")}
                  >
                    Roll back to revision {revision}
                  </button>
                )}
              </div>
              <Comparison name={name} from={against} to={revision} />
              {mayEdit && (
                <form
                  className="row"
                  onSubmit={(event) => {
                    event.preventDefault();
                    write.mutate({ alias: alias.trim() });
                  }}
                >
                  <input
                    aria-label="Alias"
                    placeholder="An alias, such as prod"
                    required
                    value={alias}
                    onChange={(event) => setAlias(event.target.value)}
                  />
                  <button disabled={write.isPending}>Point at revision {revision}</button>
                  {aliases.map((one) => (
                    <button
                      key={one}
                      type="button"
                      aria-label={`Remove the alias ${one}`}
                      onClick={() => write.mutate({ alias: one, remove: true })}
                    >
                      {one} <X size={14} />
                    </button>
                  ))}
                </form>
              )}
              <Failure
                error={
                  overtaken(write.error) ? new Error("Someone changed this flow just now. Look at the list, and try again.") : write.error
                }
              />
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
