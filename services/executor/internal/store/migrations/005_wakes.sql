-- An owner reads the decisions that came after those it has seen.
CREATE INDEX approvals_decided ON approvals (run_id, signal_seq) WHERE signal_seq > 0;

-- What has been appended to a variable since it was last replaced, so that an append writes only its item.
CREATE TABLE session_items (
    workspace  {text} NOT NULL,
    flow       {text} NOT NULL,
    session_id {text} NOT NULL,
    name       {text} NOT NULL,
    -- The bytes of the variable up to and with this item, which also order the items.
    size       BIGINT NOT NULL,
    json       BYTEA NOT NULL,
    PRIMARY KEY (workspace, session_id, flow, name, size)
);
