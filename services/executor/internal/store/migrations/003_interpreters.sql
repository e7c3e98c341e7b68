-- The session that the code_interpreter nodes of a flow share. name is a digest of the flow, its session and the back end.
CREATE TABLE interpreter_sessions (
    workspace  {text} NOT NULL,
    name       {text} NOT NULL,
    session_id TEXT   NOT NULL,
    used_at    BIGINT NOT NULL,
    -- The session of the flow, if it has one, and whether the interpreter is in the platform's sandbox.
    flow_session {text}  NOT NULL,
    is_local     BOOLEAN NOT NULL,
    PRIMARY KEY (workspace, name)
);
CREATE INDEX interpreter_sessions_by_use ON interpreter_sessions (used_at);
