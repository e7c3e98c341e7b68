// Controls, direction marks, tags, fillers, odd spaces, and piles of accents that would cover the lines around them.
const unseen = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC\u{1D159}]--[ \t\n]]|\p{M}{5,}`;
// A standard emoji and a Windows line end hide nothing, though they hold such characters.
const pattern = new RegExp(String.raw`\r\n|(?=\p{Emoji})\p{RGI_Emoji}|(${unseen})`, "gv");

function codes(characters: string): string {
  return [...characters].map((one) => `⟨U+${one.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}⟩`).join("");
}

/** Cuts a text into what can be seen, at even positions, and the code points of what cannot, at odd ones. */
export function reveal(text: string): string[] {
  const parts: string[] = [];
  let from = 0;
  for (const { 1: hidden, index } of text.matchAll(pattern)) {
    if (hidden === undefined) continue;
    if (index === from && from > 0) parts[parts.length - 1] += codes(hidden);
    else parts.push(text.slice(from, index), codes(hidden));
    from = index + hidden.length;
  }
  return [...parts, text.slice(from)];
}
