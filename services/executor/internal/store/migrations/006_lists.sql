-- additive

-- 4 is SUCCEEDED, so most runs are in neither of these.
CREATE INDEX runs_of_flow_in_state ON runs (workspace, flow, state, id) WHERE state <> 4;
CREATE INDEX runs_of_trigger_in_state ON runs (workspace, trigger_name, state, id) WHERE trigger_name <> '' AND state <> 4;
CREATE INDEX runs_of_bundle ON runs (bundle, workspace);
