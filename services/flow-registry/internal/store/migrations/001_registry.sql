-- Times are microseconds since 1970.

CREATE TABLE registry_workspaces (
    workspace   {text} PRIMARY KEY,
    -- Counts the workspace's changes. Whatever was read at the present generation is still true.
    generation  BIGINT NOT NULL,
    create_time BIGINT NOT NULL,
    suspended   BOOLEAN NOT NULL DEFAULT FALSE,
    -- 0 stands for the server's default.
    requests_per_second BIGINT NOT NULL DEFAULT 0,
    max_running_runs    BIGINT NOT NULL DEFAULT 0,
    max_queued_runs     BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE registry_keys (
    workspace   {text} NOT NULL,
    name        {text} NOT NULL,
    role        TEXT   NOT NULL,
    hash        BYTEA  NOT NULL UNIQUE,
    create_time BIGINT NOT NULL,
    -- 0 for a key that does not expire.
    expire_time BIGINT NOT NULL,
    PRIMARY KEY (workspace, name)
);

-- A row is first a sign-in code, and then the key that the code was exchanged for.
CREATE TABLE registry_sign_ins (
    hash             BYTEA  PRIMARY KEY,
    workspace        {text} NOT NULL,
    name             {text} NOT NULL,
    role             TEXT   NOT NULL,
    -- The hash of the stored key that made it, and that it ends with. Null if a token or a command made it.
    maker            BYTEA,
    create_time      BIGINT NOT NULL,
    -- 0 once the code has been exchanged.
    code_expire_time BIGINT NOT NULL,
    expire_time      BIGINT NOT NULL
);
CREATE INDEX registry_sign_ins_by_end ON registry_sign_ins (expire_time);

-- A row outlives the deletion of its revisions, so that their numbers are not used again.
CREATE TABLE registry_definitions (
    workspace  {text} NOT NULL,
    kind       {text} NOT NULL,
    name       {text} NOT NULL,
    revision   BIGINT NOT NULL,
    -- The workspace's generation after the last change to this definition: its etag.
    generation BIGINT NOT NULL,
    PRIMARY KEY (workspace, kind, name)
);

CREATE TABLE registry_revisions (
    workspace   {text} NOT NULL,
    kind        {text} NOT NULL,
    name        {text} NOT NULL,
    revision    BIGINT NOT NULL,
    author      TEXT   NOT NULL,
    -- The role that the author had then, which bounds the identities of agents.
    author_role TEXT   NOT NULL,
    create_time BIGINT NOT NULL,
    description TEXT   NOT NULL,
    source      TEXT   NOT NULL,
    PRIMARY KEY (workspace, kind, name, revision)
);

CREATE TABLE registry_aliases (
    workspace {text} NOT NULL,
    kind      {text} NOT NULL,
    name      {text} NOT NULL,
    alias     {text} NOT NULL,
    revision  BIGINT NOT NULL,
    PRIMARY KEY (workspace, kind, name, alias)
);

-- The references in each revision. A bare name has neither a used_revision (0) nor a used_alias ('').
CREATE TABLE registry_uses (
    workspace     {text} NOT NULL,
    kind          {text} NOT NULL,
    name          {text} NOT NULL,
    revision      BIGINT NOT NULL,
    used_kind     {text} NOT NULL,
    used_name     {text} NOT NULL,
    used_revision BIGINT NOT NULL,
    used_alias    {text} NOT NULL
);

CREATE INDEX registry_uses_by_user ON registry_uses (workspace, kind, name, revision);

CREATE TABLE registry_secrets (
    workspace {text} NOT NULL,
    name      {text} NOT NULL,
    origin    {text} NOT NULL,
    key_id    {text} NOT NULL,
    sealed    BYTEA  NOT NULL,
    PRIMARY KEY (workspace, name, origin)
);

CREATE INDEX registry_secrets_by_key ON registry_secrets (key_id);

-- Connections that came with a run, each with the secret that was sent for it, which may be empty.
CREATE TABLE registry_hidden_connections (
    workspace {text} NOT NULL,
    ref       {text} NOT NULL,
    source    TEXT   NOT NULL,
    key_id    {text} NOT NULL,
    sealed    BYTEA  NOT NULL,
    PRIMARY KEY (workspace, ref)
);

CREATE INDEX registry_hidden_connections_by_key ON registry_hidden_connections (key_id);

-- One row: the encryption key that new secrets get.
CREATE TABLE registry_encryption (
    one     BIGINT PRIMARY KEY,
    key_id  {text} NOT NULL,
    -- The key of the hashes in hidden connections' references, sealed. It outlasts rotations.
    tag_key BYTEA  NOT NULL
);

-- The running replicas, each with its primary encryption key.
CREATE TABLE registry_replicas (
    replica   {text} PRIMARY KEY,
    key_id    {text} NOT NULL,
    seen_time BIGINT NOT NULL
);

CREATE TABLE registry_audit (
    workspace       {text} NOT NULL,
    id              {text} NOT NULL,
    create_time     BIGINT NOT NULL,
    -- 1 for the denials, of which only the newest are kept.
    denial          BIGINT NOT NULL,
    calls           BIGINT NOT NULL,
    actor           TEXT   NOT NULL,
    role            TEXT   NOT NULL,
    actor_workspace TEXT   NOT NULL,
    method          TEXT   NOT NULL,
    -- With a space before and after each.
    resources       TEXT   NOT NULL,
    -- A JSON object.
    details         TEXT   NOT NULL,
    outcome         TEXT   NOT NULL,
    reason          TEXT   NOT NULL,
    peer            TEXT   NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE INDEX registry_audit_by_time ON registry_audit (workspace, create_time, id);
CREATE INDEX registry_audit_denials ON registry_audit (workspace, create_time) WHERE denial = 1;
