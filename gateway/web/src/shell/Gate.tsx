import type { ReactNode } from "react";

/** A page of its own, for what comes before the console. */
export function Gate({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="shell-gate">
      <title>{`${title} · Headrace`}</title>
      <div className="stack">
        <p className="row">
          <img src="/assets/icon.svg" alt="" width={28} height={28} />
          <strong>Headrace</strong>
        </p>
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
