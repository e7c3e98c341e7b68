-- additive

CREATE INDEX registry_audit_by_actor ON registry_audit (workspace, actor, create_time, id);
CREATE INDEX registry_audit_by_outcome ON registry_audit (workspace, outcome, create_time, id);
