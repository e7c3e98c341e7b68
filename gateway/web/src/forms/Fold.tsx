import { type ReactNode, useState } from "react";

/** A section that is built only once it has been opened, since forms may be recursive. A problem inside opens it. */
export function Fold(props: { title: string; note?: string; open?: boolean; faulty?: boolean; children: ReactNode }): ReactNode {
  const { title, note, faulty = false, children } = props;
  const [state, setState] = useState({ open: Boolean(props.open) || faulty, built: Boolean(props.open) || faulty, faulty });
  if (faulty !== state.faulty) setState({ open: state.open || faulty, built: state.built || faulty, faulty });
  const toggled = (open: boolean): void => setState((old) => ({ ...old, open, built: old.built || open }));
  return (
    <details
      className="form-fold"
      open={state.open}
      onToggle={(event) => event.target === event.currentTarget && toggled(event.currentTarget.open)}
      onInvalidCapture={(event) => (event.currentTarget.open = true)}
    >
      <summary>
        {title}
        {note && <span className="muted"> {note}</span>}
        {faulty && <span className="badge bad">Problem</span>}
      </summary>
      {state.built && <div className="form-fields">{children}</div>}
    </details>
  );
}
