-- Money is in billionths of a US dollar, and days are YYYY-MM-DD in UTC.

CREATE TABLE model_usage (
    workspace      {text} NOT NULL,
    day            {text} NOT NULL,
    key_name       {text} NOT NULL,
    flow           {text} NOT NULL,
    model          {text} NOT NULL,
    calls          BIGINT NOT NULL,
    failed_calls   BIGINT NOT NULL,
    unpriced_calls BIGINT NOT NULL,
    input_tokens   BIGINT NOT NULL,
    output_tokens  BIGINT NOT NULL,
    cost           BIGINT NOT NULL,
    PRIMARY KEY (workspace, day, key_name, flow, model)
);

CREATE TABLE model_budgets (
    workspace {text} NOT NULL,
    key_name  {text} NOT NULL, -- empty for the workspace's own
    period    {text} NOT NULL,
    allowed   BIGINT NOT NULL,
    spent     BIGINT NOT NULL, -- reservations included
    first_day {text} NOT NULL, -- of the period that spent counts
    epoch     {text} NOT NULL, -- changes whenever spent starts afresh, so that no refund reaches a later count
    PRIMARY KEY (workspace, key_name)
);
