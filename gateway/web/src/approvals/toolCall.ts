export interface ToolCall {
  agent: string;
  tool: string;
  /** The arguments' JSON tokens, with the white space that indents them. */
  tokens: string[];
}

/** Indents by token, since parsing and writing again could change digits, escapes and repeated keys. */
function indent(json: string): string[] {
  let depth = 0;
  const line = (): string => `\n${"  ".repeat(Math.min(depth, 12))}`;
  return (json.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|[^"{}[\],:]+/g) ?? []).map((token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + line();
    if (token === "}" || token === "]") return line() + token;
    return token === ":" ? ": " : token;
  });
}

/** Takes apart the message of a gated tool call. Nothing of the message is left out of the parts. */
export function toolCall(message: string): ToolCall | undefined {
  const [, agent, tool, json] = /^Allow (.{1,200}?) to call (\S{1,200}) with (\{[^]*\})\?$/.exec(message) ?? [];
  if (!agent || !tool || !json) return undefined;
  try {
    JSON.parse(json);
  } catch {
    return undefined;
  }
  return { agent, tool, tokens: indent(json) };
}
