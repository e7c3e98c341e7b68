import { type KeyboardEvent, type ReactNode, useState } from "react";
import { textOf } from "../flow/values";
import type { FieldProps } from "./context";
import { Frame } from "./Frame";

type Props = Pick<FieldProps, "field" | "entry" | "value" | "problems"> & { rename: (to: string) => void };

/** A name that applies on Enter or on leaving the field, since the names on the way to it may be taken. `rename` throws to refuse. */
export function NameField({ rename, ...props }: Props): ReactNode {
  const name = textOf(props.value);
  const [typing, setTyping] = useState<{ text: string; over: string; error?: string }>();
  const current = typing?.over === name ? typing : undefined;
  function commit(): void {
    if (!current) return;
    try {
      if (current.text.trim() !== name) rename(current.text.trim());
      setTyping(undefined);
    } catch (error) {
      setTyping({ ...current, error: (error as Error).message });
    }
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || !(event.key === "Enter" || (event.key === "Escape" && current))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter") commit();
    else setTyping(undefined);
  }
  return (
    <Frame {...props} error={current?.error}>
      {(control) => (
        <input
          {...control}
          value={current?.text ?? name}
          autoComplete="off"
          spellCheck={false}
          onChange={(event) => setTyping({ text: event.target.value, over: name })}
          onBlur={commit}
          onKeyDown={onKeyDown}
        />
      )}
    </Frame>
  );
}
