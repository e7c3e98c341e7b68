import type { ReactNode } from "react";

/** A page that scrolls, under a heading with its actions. */
export function Page({
  title,
  lead,
  actions,
  children,
}: {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Headrace`}</title>
      <header>
        <div>
          <h1>{title}</h1>
          {lead && <div className="muted">{lead}</div>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}
