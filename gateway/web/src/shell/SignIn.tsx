import { useMutation } from "@tanstack/react-query";
import { CircleAlert, Info } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { whySignedOut } from "../api/key";
import { Loading } from "../ui/States";
import { Gate } from "./Gate";
import { rememberAddress, signInWith, signInWithCode } from "./session";

/** The server's messages are written for a terminal. */
function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1).replace(/\.?$/, ".");
}

export function Refusal({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <div className="notice bad" role="alert">
      <CircleAlert size={16} aria-hidden />
      <div>{sentence(error.message)}</div>
    </div>
  );
}

/** Signs in with the code of a link if there is one, and otherwise asks for a key. */
export function SignIn({ code }: { code?: string }): ReactNode {
  const [pasted, setPasted] = useState("");
  const link = useMutation({ mutationFn: signInWithCode });
  const form = useMutation({ mutationFn: signInWith });
  const { mutate: followLink } = link;
  useEffect(rememberAddress, []);
  useEffect(() => {
    if (code) followLink(code);
  }, [code, followLink]);
  if (code && !link.error) {
    return (
      <Gate title="Signing in">
        <Loading />
      </Gate>
    );
  }
  const error = form.isIdle ? link.error : form.error;
  return (
    <Gate title="Sign in">
      <Refusal error={error} />
      {!error && whySignedOut() && (
        <div className="notice warn" role="status">
          <Info size={16} aria-hidden />
          <div>{whySignedOut()}</div>
        </div>
      )}
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          form.mutate(pasted);
        }}
      >
        <label className="field">
          <span>API key, OIDC token or sign-in link</span>
          <input type="password" autoComplete="off" autoFocus required value={pasted} onChange={(event) => setPasted(event.target.value)} />
        </label>
        <button className="primary" disabled={form.isPending}>
          Sign in
        </button>
      </form>
      <p className="muted">
        No key at hand? Run <code>headrace console</code> on the server for a link, or ask an admin of your workspace for a key.
      </p>
    </Gate>
  );
}
