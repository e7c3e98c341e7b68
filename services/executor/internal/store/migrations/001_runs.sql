-- Times are microseconds since 1970.

CREATE TABLE runs (
    id          {text} PRIMARY KEY,
    workspace   {text} NOT NULL,
    flow        {text} NOT NULL,
    revision    INTEGER NOT NULL,
    session_id  {text} NOT NULL,
    request_id  {text} NOT NULL,
    forked_from {text} NOT NULL,
    bundle      {text} NOT NULL,
    engine      INTEGER NOT NULL,
    spec        BYTEA NOT NULL,
    created_at  BIGINT NOT NULL,
    trace_parent {text} NOT NULL DEFAULT '',
    state       INTEGER NOT NULL,
    ended_at    BIGINT NOT NULL,
    outcome     BYTEA,
    outputs     BYTEA,
    -- A run without an owner can be claimed from due_at on. Each claim and each loss of an owner is a new epoch.
    owner       {text},
    epoch       BIGINT NOT NULL,
    due_at      BIGINT,
    -- Counts the decisions and cancellations that the run has been sent.
    signal_seq  BIGINT NOT NULL DEFAULT 0,
    cancelled   BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX runs_of_workspace ON runs (workspace, id);
CREATE INDEX runs_of_flow ON runs (workspace, flow, id);
CREATE INDEX runs_of_session ON runs (workspace, session_id, id) WHERE session_id <> '';
-- 4 is SUCCEEDED, which most runs are.
CREATE INDEX runs_in_state ON runs (workspace, state, id) WHERE state <> 4;
-- 3 is WAITING.
CREATE INDEX runs_waiting ON runs (state) WHERE state = 3;
CREATE UNIQUE INDEX runs_of_request ON runs (workspace, request_id) WHERE request_id <> '';
CREATE INDEX runs_of_owner ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_due ON runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_due_in_workspace ON runs (workspace, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE journal (
    run_id      {text} NOT NULL,
    -- The number of the row's last event.
    last_event  BIGINT NOT NULL,
    workspace   {text} NOT NULL,
    epoch       BIGINT NOT NULL,
    events      BYTEA NOT NULL,
    PRIMARY KEY (run_id, last_event)
);

CREATE TABLE bundles (
    workspace {text} NOT NULL,
    digest    {text} NOT NULL,
    flow      {text} NOT NULL,
    bundle    BYTEA NOT NULL,
    -- From then on it is deleted unless a run has it.
    check_at  BIGINT NOT NULL,
    PRIMARY KEY (workspace, digest)
);
CREATE INDEX bundles_to_check ON bundles (check_at);

CREATE TABLE executors (
    id         {text} PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- A row is locked while its workspace's runs are counted against its limits.
CREATE TABLE workspace_locks (
    workspace {text} PRIMARY KEY
);

CREATE TABLE approvals (
    run_id     {text} NOT NULL,
    -- The number of the event that asked.
    event      BIGINT NOT NULL,
    workspace  {text} NOT NULL,
    question   BYTEA NOT NULL,
    expires_at BIGINT NOT NULL,
    state      INTEGER NOT NULL,
    decision   BYTEA,
    -- The run's signal_seq that announced the decision.
    signal_seq BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (run_id, event)
);
-- 1 is PENDING.
CREATE INDEX approvals_pending ON approvals (workspace, run_id, event) WHERE state = 1;

CREATE TABLE session_variables (
    workspace  {text} NOT NULL,
    flow       {text} NOT NULL,
    session_id {text} NOT NULL,
    name       {text} NOT NULL,
    json       BYTEA NOT NULL,
    PRIMARY KEY (workspace, session_id, flow, name)
);

-- The steps whose writes to session_variables have been made.
CREATE TABLE session_writes (
    run_id    {text} NOT NULL,
    step_key  {text} NOT NULL,
    workspace {text} NOT NULL,
    PRIMARY KEY (run_id, step_key)
);

CREATE TABLE files (
    workspace  {text} NOT NULL,
    id         {text} NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    -- A backup takes each blob that a column of this name holds.
    blob_key   {text} NOT NULL,
    -- A run made it, so it goes with the last run that holds it.
    made       BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);

-- The files that a run made, was given, opened or inherited. These rows and those of run_blobs may come
-- before their run's. At check_at they are deleted if that has never come.
CREATE TABLE file_holds (
    run_id   {text} NOT NULL,
    file_id  {text} NOT NULL,
    check_at BIGINT,
    PRIMARY KEY (run_id, file_id)
);
CREATE INDEX file_holds_of_file ON file_holds (file_id);
CREATE INDEX file_holds_to_check ON file_holds (check_at) WHERE check_at IS NOT NULL;

-- The large values of runs.
CREATE TABLE run_blobs (
    blob_key {text} PRIMARY KEY,
    run_id   {text} NOT NULL,
    check_at BIGINT
);
CREATE INDEX run_blobs_of_run ON run_blobs (run_id);
CREATE INDEX run_blobs_to_check ON run_blobs (check_at) WHERE check_at IS NOT NULL;

-- Blobs that may exist although no row names them, to be deleted from due_at on.
CREATE TABLE blob_trash (
    key    {text} PRIMARY KEY,
    due_at BIGINT NOT NULL
);
CREATE INDEX blob_trash_due ON blob_trash (due_at);
