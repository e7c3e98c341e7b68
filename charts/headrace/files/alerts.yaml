groups:
  - name: headrace
    rules:
      - alert: HeadraceRunsNotClaimed
        expr: max by (namespace) (headrace_runs_due_oldest_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A run has been due for over a minute, and no executor has taken it.
          description: Add executors, or raise --max-runs.
      - alert: HeadraceBacklogUnknown
        expr: count by (namespace) (headrace_build_info) unless count by (namespace) (headrace_runs_due)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No executor reports the runs that are due.
          description: Every executor is down, or none can read the database. Runs wait until one can.
      - alert: HeadraceCallsFailing
        expr: |
          sum by (namespace, listener) (rate(headrace_rpc_calls_total{code=~"INTERNAL|UNAVAILABLE|UNKNOWN|DATA_LOSS"}[5m]))
            / sum by (namespace, listener) (rate(headrace_rpc_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of gRPC calls on the {{ $labels.listener }} listener fail through no fault of their callers.
          description: The dashboard names the methods. A service, the database or a model provider may be down.
      - alert: HeadraceRequestsFailing
        expr: |
          sum by (namespace) (rate(headrace_http_requests_total{code=~"5.."}[5m]))
            / sum by (namespace) (rate(headrace_http_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of HTTP requests get a server error.
          description: The gateway's log has the cause of each under "call failed", unless a model provider is at fault.
      - alert: HeadraceRunsFailing
        expr: |
          sum by (namespace) (rate(headrace_runs_ended_total{state="FAILED"}[15m]))
            / sum by (namespace) (rate(headrace_runs_ended_total[15m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 20% of runs fail.
          description: Executors log the workspace, flow and reason of each under "run ended".
      - alert: HeadraceRefusingCalls
        expr: max by (namespace, reason) (sum by (namespace, listener, reason) (rate(headrace_refusals_total[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Calls keep being refused with {{ $labels.reason }}.
          description: Add replicas, or raise the limit that the refusal's message names.
      - alert: HeadraceTakeovers
        expr: sum by (namespace) (rate(headrace_takeovers_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Executors keep losing their runs.
          description: They crash, or stall for longer than --lease. Look for memory limits and a slow database.
      - alert: HeadraceCommitsSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(headrace_commit_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred takes over half a second.
          description: Every call in a run waits for a commit. Check the database's disk and CPU.
      - alert: HeadraceDatabasePoolExhausted
        expr: rate(headrace_db_wait_seconds_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls in {{ $labels.instance }} queue for database connections.
          description: Raise pool_max_conns in --database-url, if the database has room.
      - alert: HeadraceNATSDisconnected
        expr: headrace_nats_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The executor {{ $labels.instance }} is not connected to NATS.
          description: No run is lost, but queued runs and event streams are slower.
      - alert: HeadraceModelCallsFailing
        expr: |
          sum by (namespace, provider) (rate(headrace_model_calls_total{outcome!~"ok|CANCELLED"}[5m]))
            / sum by (namespace, provider) (rate(headrace_model_calls_total[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 25% of calls to {{ $labels.provider }} fail.
          description: The label "outcome" gives the reason.
