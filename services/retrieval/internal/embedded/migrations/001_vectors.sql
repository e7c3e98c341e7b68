CREATE TABLE retrieval_scopes (
    scope      {text} PRIMARY KEY,
    generation BIGINT NOT NULL
);

CREATE TABLE retrieval_vectors (
    scope      {text} NOT NULL,
    id         {text} NOT NULL,
    generation BIGINT NOT NULL,
    tags       TEXT NOT NULL, -- separated by spaces
    vector     BYTEA,         -- little-endian float32; NULL in a tombstone
    PRIMARY KEY (scope, id)
);

CREATE INDEX retrieval_vectors_changes ON retrieval_vectors (scope, generation);
CREATE INDEX retrieval_vectors_tombstones ON retrieval_vectors (scope, generation) WHERE vector IS NULL;
