-- One row for each turn of a conversation. history is a digest of the workspace, the memory, the actor and the session.
CREATE TABLE memory_turns (
    history    {text} NOT NULL,
    turn_id    {text} NOT NULL,
    position   BIGINT NOT NULL,
    workspace  {text} NOT NULL,
    memory     TEXT NOT NULL,
    session_id TEXT NOT NULL,
    messages   TEXT NOT NULL,
    PRIMARY KEY (history, turn_id)
);
CREATE INDEX memory_in_order ON memory_turns (history, position, turn_id);
CREATE INDEX memory_of_session ON memory_turns (workspace, session_id);
