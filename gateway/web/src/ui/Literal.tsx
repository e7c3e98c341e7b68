import { type ReactNode, useMemo } from "react";
import { reveal } from "./reveal";
import "./literal.css";

// More elements would hold up the page. The codes are still shown.
const mostMarks = 2000;

/** Text exactly as it is: nothing in it is markup, and a character that cannot be seen is shown as its code point. */
export function Literal({ text = "" }: { text: string | undefined }): ReactNode {
  const parts = useMemo(() => reveal(text), [text]);
  return (
    <bdi dir="ltr" className="literal">
      {parts.length > mostMarks
        ? parts.join("")
        : parts.map((part, index) =>
            index % 2 === 0 ? (
              part
            ) : (
              <span key={index} title="Invisible or direction-changing">
                {part}
              </span>
            ),
          )}
    </bdi>
  );
}
