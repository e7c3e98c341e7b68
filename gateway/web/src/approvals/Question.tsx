import { TriangleAlert } from "lucide-react";
import { memo, type ReactNode } from "react";
import { Literal } from "../ui/Literal";
import { reveal } from "../ui/reveal";
import { toolCall } from "./toolCall";

/** What is to be approved, whole and literally. */
export const Question = memo(function Question({ message }: { message: string }): ReactNode {
  const call = toolCall(message);
  return (
    <>
      {call ? (
        <>
          <p>
            Allow <Literal text={call.agent} /> to call{" "}
            <code className="approval-tool">
              <Literal text={call.tool} />
            </code>{" "}
            with these arguments?
          </p>
          <pre role="group" aria-label="Arguments">
            {/* Each token is isolated, so that right-to-left text cannot move its neighbours. */}
            {call.tokens.map((token, index) => (/[^\n -~]/.test(token) ? <Literal key={index} text={token} /> : token))}
          </pre>
        </>
      ) : (
        <p className="approval-message" role="group" aria-label="Message">
          {message ? <Literal text={message} /> : <span className="muted">This approval has no message.</span>}
        </p>
      )}
      {reveal(message).length > 1 && (
        <div className="notice warn">
          <TriangleAlert size={16} aria-hidden />
          <div>This holds invisible or direction-changing characters. Each is shown as its code point.</div>
        </div>
      )}
    </>
  );
});
