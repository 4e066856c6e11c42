# Each alert stays quiet through what is harmless, and then fires. Samples are a minute apart.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - series: up{job="moorage-scheduler", cluster="c", instance="a"}
        values: 1x9 0x20
      - series: moorage_scheduler_leading{cluster="c", instance="a"}
        values: 1x4 0x4 stale
      - series: moorage_scheduler_leading{cluster="c", instance="b"}
        values: 0x4 1x4 stale
      - series: moorage_scheduler_leading{cluster="well", instance="w"}
        values: 1x30
    alert_rule_test:
      - {alertname: MoorageNoLeader, eval_time: 9m}
      - alertname: MoorageNoLeader
        eval_time: 12m
        exp_alerts:
          - exp_labels: {cluster: c, severity: critical}
            exp_annotations:
              summary: No scheduler leads, so nothing starts or finishes. Running tasks run on.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_leading{cluster="c", instance="a"}
        values: 1x20
      - series: moorage_scheduler_polled_timestamp_seconds{cluster="c", instance="a"}
        values: 0+60x9 540x10
      - series: moorage_scheduler_leading{cluster="c", instance="b"}
        values: 0x20
      - series: moorage_scheduler_polled_timestamp_seconds{cluster="c", instance="b"}
        values: 0x20
    alert_rule_test:
      - {alertname: MoorageSchedulerStuck, eval_time: 10m}
      - alertname: MoorageSchedulerStuck
        eval_time: 13m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: critical}
            exp_annotations:
              summary: The leader's step loop stands still. End it, so that a standby takes over.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_deciding_paused{cluster="c", instance="a"}
        values: 0 0 1 0 0 1x10
    alert_rule_test:
      - {alertname: MoorageDecidingPaused, eval_time: 4m}
      - alertname: MoorageDecidingPaused
        eval_time: 7m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: critical}
            exp_annotations:
              summary: An error in the engine has paused deciding. The scheduler's log names it.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_engine_errors_total{cluster="c", instance="a"}
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: MoorageEngineError, eval_time: 9m}
      - alertname: MoorageEngineError
        eval_time: 11m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: warning}
            exp_annotations:
              summary: The engine has failed on a job or an event. The scheduler's log names it.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_unread_inputs{cluster="c", instance="a", topic="jobs"}
        values: 50000x5 0x5 6000x20
      - series: moorage_scheduler_unread_inputs{cluster="c", instance="a", topic="nodes"}
        values: 6000x32
    alert_rule_test:
      - {alertname: MoorageSchedulerBehind, eval_time: 11m}
      - alertname: MoorageSchedulerBehind
        eval_time: 23m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: Events arrive faster than the scheduler takes them.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_commit_seconds_bucket{cluster="c", instance="a", le="1.0"}
        values: 0+60x15 900+30x20
      - series: moorage_scheduler_commit_seconds_bucket{cluster="c", instance="a", le="2.5"}
        values: 0+60x36
      - series: moorage_scheduler_commit_seconds_bucket{cluster="c", instance="a", le="+Inf"}
        values: 0+60x36
    alert_rule_test:
      - {alertname: MoorageSlowCommits, eval_time: 15m}
      - alertname: MoorageSlowCommits
        eval_time: 32m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: A tenth of the commits take over a second. Look at the brokers or the disk.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_snapshots_total{cluster="c", instance="a", outcome="failed"}
        values: 0+1x100
      - series: moorage_scheduler_snapshots_total{cluster="c", instance="a", outcome="stored"}
        values: 0+1x10 10x90
    alert_rule_test:
      - {alertname: MoorageSnapshotsFail, eval_time: 40m}
      - alertname: MoorageSnapshotsFail
        eval_time: 90m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: Snapshots fail, so a restart takes ever longer. The scheduler's log says why.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_waiting_for_log{cluster="c", instance="a"}
        values: 0 1 0x20
      - series: moorage_executor_waiting_for_log{cluster="c", instance="b"}
        values: 0x5 1x10
    alert_rule_test:
      - {alertname: MoorageLogUnreachable, eval_time: 5m}
      - alertname: MoorageLogUnreachable
        eval_time: 9m
        exp_alerts:
          - exp_labels: {cluster: c, severity: critical}
            exp_annotations:
              summary: Schedulers or executors cannot reach the log.

  - interval: 1m
    input_series:
      - series: moorage_executor_serving{cluster="c", instance="a"}
        values: 0x30
      - series: moorage_scheduler_leading{cluster="c", instance="b"}
        values: 0x10 1x20
    alert_rule_test:
      - {alertname: MoorageExecutorNotServing, eval_time: 10m}
      - alertname: MoorageExecutorNotServing
        eval_time: 17m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: warning}
            exp_annotations:
              summary: The executor runs, but its node is not in the cluster. Its log says why.

  - interval: 1m
    input_series:
      - series: moorage_scheduler_stops_total{cluster="c", instance="a", reason="reclaim"}
        values: 0+1x20
      - series: moorage_scheduler_stops_total{cluster="c", instance="a", reason="node_lost"}
        values: 0x9 2x10
    alert_rule_test:
      - {alertname: MoorageNodesFail, eval_time: 9m}
      - alertname: MoorageNodesFail
        eval_time: 11m
        exp_alerts:
          - exp_labels: {cluster: c, reason: node_lost, severity: warning}
            exp_annotations:
              summary: Jobs were stopped because a node was lost or did not start their tasks.

  - interval: 1m
    input_series:
      - series: moorage_cluster_overdue_seconds{cluster="c", instance="a"}
        values: 0+60x30
    alert_rule_test:
      - {alertname: MoorageReservationOverdue, eval_time: 12m}
      - alertname: MoorageReservationOverdue
        eval_time: 17m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: A job is long past its start_by, since tasks do not stop. `moorage explain` names them.

  - interval: 1m
    input_series:
      - series: moorage_demand_gangs{cluster="c", instance="a"}
        values: 2x150
      - series: moorage_demand_nodes{cluster="c", instance="a", kind="gpu=8"}
        values: 3x70 0x80
      - series: moorage_demand_nodes{cluster="c", instance="a", kind="cpu=8"}
        values: 0x150
    alert_rule_test:
      - {alertname: MoorageNoKindOfNodeHelps, eval_time: 70m}
      - alertname: MoorageNoKindOfNodeHelps
        eval_time: 135m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: Gangs wait for nodes, and no present kind would start one. See `moorage demand`.

  - interval: 1m
    input_series:
      - series: moorage_gateway_requests_total{cluster="c", instance="a", status="404"}
        values: 0+100x40
      - series: moorage_gateway_requests_total{cluster="c", instance="a", status="503"}
        values: 0+1x15 15+20x25
    alert_rule_test:
      - {alertname: MoorageGatewayErrors, eval_time: 15m}
      - alertname: MoorageGatewayErrors
        eval_time: 32m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: warning}
            exp_annotations:
              summary: The gateway fails over 5% of its requests.

  - interval: 1m
    input_series:
      - series: moorage_cluster_timestamp_seconds{cluster="c", instance="a"}
        values: 0+60x20 1200x30
    alert_rule_test:
      - {alertname: MoorageGaugesStale, eval_time: 25m}
      - alertname: MoorageGaugesStale
        eval_time: 40m
        exp_alerts:
          - exp_labels: {cluster: c, instance: a, severity: warning}
            exp_annotations:
              summary: The gateway's gauges of the cluster are old. Its log says why.

  - interval: 1m
    input_series:
      - series: moorage_cluster_devices{cluster="c", instance="a", state="bad"}
        values: 1x70 3x80
      - series: moorage_cluster_devices{cluster="c", instance="a", state="full"}
        values: 99x70 97x80
      - series: moorage_cluster_devices{cluster="c", instance="b", state="full"}
        values: 99x70 97x80
    alert_rule_test:
      - {alertname: MoorageBadDevices, eval_time: 70m}
      - alertname: MoorageBadDevices
        eval_time: 135m
        exp_alerts:
          - exp_labels: {cluster: c, severity: warning}
            exp_annotations:
              summary: Over 2% of the GPUs are marked bad, and get no tasks. `moorage nodes` names them.
