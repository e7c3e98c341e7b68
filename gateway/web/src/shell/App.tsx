import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { Redirect, useLocation } from "wouter";
import type { Schema } from "../api/client";
import { useKey } from "../api/key";
import { meQuery } from "../api/queries";
import { Failure, Loading } from "../ui/States";
import { Boundary } from "./Boundary";
import { Gate } from "./Gate";
import { sectionsFor } from "./pages";
import { dropCode, forgetAddress, rememberedAddress, signInPath, signInWithCode, signOut, useOfferedCode } from "./session";
import { Shell } from "./Shell";
import { Refusal, SignIn } from "./SignIn";
import "./shell.css";

export function App(): ReactNode {
  const key = useKey();
  const code = useOfferedCode();
  return <Boundary>{key ? <SignedIn key={key} code={code} /> : <SignIn code={code} />}</Boundary>;
}

function SignedIn({ code }: { code?: string }): ReactNode {
  const { data: me, error, refetch } = useQuery(meQuery);
  const [location] = useLocation();
  useEffect(() => {
    if (location !== signInPath) forgetAddress();
  }, [location]);
  if (!me && !error) return <Loading />;
  if (code) return <Switching me={me} code={code} />;
  if (!me) {
    return (
      <Gate title="The console cannot open">
        <Failure error={error} retry={refetch} />
        <button onClick={signOut}>Sign out</button>
      </Gate>
    );
  }
  if (sectionsFor(me.role).length === 0) return <NoSections me={me} />;
  return location === signInPath ? <Redirect to={rememberedAddress()} replace /> : <Shell />;
}

/** Asks first, or a stranger's link could move a person into the stranger's workspace unnoticed. */
function Switching({ me, code }: { me?: Schema["registry.Me"]; code: string }): ReactNode {
  const link = useMutation({ mutationFn: signInWithCode });
  return (
    <Gate title="Use this sign-in link?">
      <p>
        You are signed in already{me && ` as ${me.name}, in the workspace ${me.workspace}`}. The link would take the place of that. Use it
        only if you asked for it.
      </p>
      <Refusal error={link.error} />
      <button className="primary" disabled={link.isPending} onClick={() => link.mutate(code)}>
        Use the link
      </button>
      <button onClick={dropCode}>Stay signed in</button>
    </Gate>
  );
}

function NoSections({ me }: { me: Schema["registry.Me"] }): ReactNode {
  return (
    <Gate title="This key cannot use the console">
      <p>
        <strong>{me.name}</strong> has the role <code>{me.role}</code>, which starts runs through the API but may not list flows, runs or
        approvals.
      </p>
      <p className="muted">
        Ask an admin of the workspace {me.workspace} for a key with the role <code>viewer</code>, <code>approver</code> or{" "}
        <code>editor</code>.
      </p>
      <button className="primary" onClick={signOut}>
        Sign in with another key
      </button>
    </Gate>
  );
}
