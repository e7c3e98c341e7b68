-- The other tables name a knowledge base by its id, which is random and is only ever found through its workspace.

CREATE TABLE retrieval_bases (
    workspace        {text} NOT NULL,
    name             {text} NOT NULL,
    id               {text} NOT NULL UNIQUE,
    model            {text} NOT NULL, -- as it was named; empty until something has been embedded
    answered_by      {text} NOT NULL, -- CONNECTION/MODEL_ID
    dimensions       INTEGER NOT NULL,
    store_connection {text} NOT NULL,
    store_collection {text} NOT NULL,
    generation       BIGINT NOT NULL,
    documents        BIGINT NOT NULL,
    chunks           BIGINT NOT NULL,
    created_at       BIGINT NOT NULL,
    updated_at       BIGINT NOT NULL,
    PRIMARY KEY (workspace, name)
);

CREATE TABLE retrieval_documents (
    base       {text} NOT NULL,
    id         {text} NOT NULL,
    version    {text} NOT NULL, -- empty in a tombstone
    generation BIGINT NOT NULL,
    digest     {text} NOT NULL,
    title      TEXT NOT NULL,
    metadata   TEXT NOT NULL,
    chunks     INTEGER NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (base, id)
);

CREATE INDEX retrieval_documents_changes ON retrieval_documents (base, generation);
CREATE INDEX retrieval_documents_tombstones ON retrieval_documents (base, generation) WHERE version = '';

CREATE TABLE retrieval_chunks (
    base     {text} NOT NULL,
    version  {text} NOT NULL,
    ordinal  INTEGER NOT NULL,
    document {text} NOT NULL,
    metadata TEXT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (base, version, ordinal)
);

-- Versions whose points may be in the vector store without belonging to a document.
CREATE TABLE retrieval_strays (
    base    {text} NOT NULL,
    version {text} NOT NULL,
    chunks  INTEGER NOT NULL,
    due_at  BIGINT NOT NULL, -- until then an ingest may still commit it; 0 once none can
    PRIMARY KEY (base, version)
);
