-- A key points at one upload, so that replacing a blob changes one row.
CREATE TABLE blobs (
    key       {text} PRIMARY KEY,
    workspace {text} NOT NULL,
    upload    {text} NOT NULL,
    chunks    BIGINT NOT NULL
);

CREATE TABLE blob_chunks (
    upload    {text} NOT NULL,
    number    BIGINT NOT NULL,
    workspace {text} NOT NULL,
    data      BYTEA  NOT NULL,
    PRIMARY KEY (upload, number)
);

-- Uploads that no key points at: unfinished or replaced. Their chunks go at expires_at.
CREATE TABLE blob_strays (
    upload     {text} PRIMARY KEY,
    workspace  {text} NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE INDEX blob_strays_by_expiry ON blob_strays (expires_at);
