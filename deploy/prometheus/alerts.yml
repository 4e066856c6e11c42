# `promtool test rules alerts.test.yml` tests each of these.
groups:
  - name: moorage-scheduler
    rules:
      - alert: MoorageNoLeader
        expr: |
          group by (cluster) (up{job="moorage-scheduler"} or moorage_scheduler_leading)
          unless on (cluster) moorage_scheduler_leading == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No scheduler leads, so nothing starts or finishes. Running tasks run on.

      - alert: MoorageSchedulerStuck
        expr: time() - moorage_scheduler_polled_timestamp_seconds > 60 and moorage_scheduler_leading == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The leader's step loop stands still. End it, so that a standby takes over.

      - alert: MoorageDecidingPaused
        expr: moorage_scheduler_deciding_paused == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: An error in the engine has paused deciding. The scheduler's log names it.

      - alert: MoorageEngineError
        expr: increase(moorage_scheduler_engine_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The engine has failed on a job or an event. The scheduler's log names it.

      - alert: MoorageSchedulerBehind
        expr: sum by (cluster) (moorage_scheduler_unread_inputs) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events arrive faster than the scheduler takes them.

      - alert: MoorageSlowCommits
        expr: histogram_quantile(0.9, sum by (cluster, le) (rate(moorage_scheduler_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the commits take over a second. Look at the brokers or the disk.

      - alert: MoorageSnapshotsFail
        expr: |
          sum by (cluster) (increase(moorage_scheduler_snapshots_total{outcome="failed"}[1h])) > 0
          unless sum by (cluster) (increase(moorage_scheduler_snapshots_total{outcome="stored"}[1h])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Snapshots fail, so a restart takes ever longer. The scheduler's log says why.

      - alert: MoorageLogUnreachable
        expr: |
          sum by (cluster) (moorage_scheduler_waiting_for_log) > 0
          or sum by (cluster) (moorage_executor_waiting_for_log) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Schedulers or executors cannot reach the log.

  - name: moorage-nodes
    rules:
      - alert: MoorageExecutorNotServing
        expr: moorage_executor_serving == 0 and on (cluster) moorage_scheduler_leading == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The executor runs, but its node is not in the cluster. Its log says why.

      - alert: MoorageNodesFail
        expr: |
          sum by (cluster, reason) (increase(moorage_scheduler_stops_total{reason=~"node_lost|start_timeout"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs were stopped because a node was lost or did not start their tasks.

      - alert: MoorageBadDevices
        expr: |
          max by (cluster) (moorage_cluster_devices{state="bad"})
          / sum by (cluster) (max by (cluster, state) (moorage_cluster_devices)) > 0.02
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Over 2% of the GPUs are marked bad, and get no tasks. `moorage nodes` names them.

      - alert: MoorageReservationOverdue
        expr: max by (cluster) (moorage_cluster_overdue_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job is long past its start_by, since tasks do not stop. `moorage explain` names them.

  - name: moorage-gateway
    rules:
      - alert: MoorageNoKindOfNodeHelps
        expr: |
          max by (cluster) (moorage_demand_gangs) > 0
          unless on (cluster) moorage_demand_nodes > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Gangs wait for nodes, and no present kind would start one. See `moorage demand`.

      - alert: MoorageGatewayErrors
        expr: |
          sum by (cluster, instance) (rate(moorage_gateway_requests_total{status=~"5.."}[5m]))
          / sum by (cluster, instance) (rate(moorage_gateway_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway fails over 5% of its requests.

      - alert: MoorageGaugesStale
        expr: time() - moorage_cluster_timestamp_seconds > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The gateway's gauges of the cluster are old. Its log says why.
