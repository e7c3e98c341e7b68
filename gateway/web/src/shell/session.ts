import { useSyncExternalStore } from "react";
import { api, data } from "../api/client";
import { getKey, setKey } from "../api/key";

export const signInPath = "/sign-in";

/** The code in a sign-in link, or in its fragment alone. */
function codeIn(link: string): string | undefined {
  return /#code=([A-Za-z0-9]+)/.exec(link)?.[1];
}

let offered: string | undefined;
const listeners = new Set<() => void>();

function offer(code: string | undefined): void {
  offered = code;
  listeners.forEach((notify) => notify());
}

/** Moves a link's code out of the address bar and the history. */
function takeCode(): void {
  const code = codeIn(location.hash);
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  offer(code);
}

takeCode();
addEventListener("hashchange", takeCode);

function subscribe(notify: () => void): () => void {
  listeners.add(notify);
  return () => listeners.delete(notify);
}

/** The code of the link that this tab was opened with, until it has been used or dropped. */
export function useOfferedCode(): string | undefined {
  return useSyncExternalStore(subscribe, () => offered);
}

export function dropCode(): void {
  offer(undefined);
}

function revoke(key: string): Promise<unknown> {
  return api.POST("/v1/sign-out", { body: {}, headers: { Authorization: `Bearer ${key}` } });
}

export async function signInWithCode(code: string): Promise<void> {
  const { secret } = await data(api.POST("/v1/sign-in", { body: { code } }));
  const earlier = getKey();
  setKey(secret!);
  dropCode();
  // Nobody holds the earlier key any more, so it does no harm if it has to expire by itself.
  if (earlier) revoke(earlier).catch(() => undefined);
}

/** Signs in with what a person pasted: a key, a token or a whole link. */
export async function signInWith(pasted: string): Promise<void> {
  const code = codeIn(pasted);
  if (code) return signInWithCode(code);
  const key = pasted
    .trim()
    .replace(/^["']|["']$/g, "")
    .replace(/^Bearer\s+/i, "");
  if (!/^[!-~]+$/.test(key)) throw new Error("a key has no spaces and no characters outside ASCII. Copy it again");
  await api.GET("/v1/me", { headers: { Authorization: `Bearer ${key}` } });
  dropCode();
  setKey(key);
}

/** Forgets the key and what this tab has cached, and has the server revoke a key that came from a link. */
export async function signOut(): Promise<void> {
  const key = getKey();
  let why = "";
  try {
    if (key) await revoke(key);
  } catch {
    why = "This browser is signed out, but the server could not be told. A key from a link stays valid for up to 12 hours.";
  }
  sessionStorage.clear();
  setKey(null, why);
}

const returnItem = "headrace.return";

/** Notes where a signed-out tab is, since opening a link in it leaves that address. */
export function rememberAddress(): void {
  if (location.pathname !== signInPath) sessionStorage.setItem(returnItem, location.pathname + location.search);
}

export function rememberedAddress(): string {
  return (sessionStorage.getItem(returnItem) ?? "/").replace(/^\/+/, "/");
}

export function forgetAddress(): void {
  sessionStorage.removeItem(returnItem);
}
