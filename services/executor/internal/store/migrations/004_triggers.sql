ALTER TABLE runs ADD COLUMN trigger_name {text} NOT NULL DEFAULT '';
CREATE INDEX runs_of_trigger ON runs (workspace, trigger_name, id) WHERE trigger_name <> '';

-- The events that have started a run, or were skipped (run_id ''). A row outlasts its run and its trigger.
CREATE TABLE trigger_receipts (
    workspace    {text} NOT NULL,
    trigger_name {text} NOT NULL,
    -- A digest of the event's id.
    event        {text} NOT NULL,
    run_id       {text} NOT NULL,
    -- NULL for an event that could be replayed at any time.
    expires_at   BIGINT,
    PRIMARY KEY (workspace, trigger_name, event)
);
CREATE INDEX trigger_receipts_to_expire ON trigger_receipts (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE trigger_states (
    workspace      {text} NOT NULL,
    trigger_name   {text} NOT NULL,
    run_id         {text} NOT NULL DEFAULT '',
    run_at         BIGINT NOT NULL DEFAULT 0,
    error_revision INTEGER NOT NULL DEFAULT 0,
    error_reason   TEXT NOT NULL DEFAULT '',
    error_message  TEXT NOT NULL DEFAULT '',
    error_at       BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace, trigger_name)
);

-- A row is written by the commit that ends its run or asks for its approval.
CREATE TABLE callbacks (
    run_id       {text} NOT NULL,
    event        BIGINT NOT NULL,
    ended        BOOLEAN NOT NULL,
    workspace    {text} NOT NULL,
    role         TEXT NOT NULL,
    connection   {text} NOT NULL,
    path         TEXT NOT NULL,
    state        INTEGER NOT NULL,
    attempts     INTEGER NOT NULL DEFAULT 0,
    error        TEXT NOT NULL DEFAULT '',
    created_at   BIGINT NOT NULL,
    attempted_at BIGINT NOT NULL DEFAULT 0,
    -- NULL once it has been delivered or given up.
    due_at       BIGINT,
    PRIMARY KEY (run_id, event)
);
CREATE INDEX callbacks_due ON callbacks (workspace, connection, due_at) WHERE due_at IS NOT NULL;
