# promtool test rules deploy/prometheus-rules.test.yaml
# Each alert is checked once while it must be quiet, and once while it must fire.
rule_files: [prometheus-rules.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: gfxkiln_database_up{instance="a"}
        values: 1x10 stale
    alert_rule_test:
      - alertname: GfxkilnDown
        eval_time: 10m
      - alertname: GfxkilnDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No gfxkiln server answers.
              description: Look at the servers' logs and at the scrape configuration.
  - interval: 1m
    input_series:
      - series: gfxkiln_database_up{instance="a"}
        values: 1x10 0x10
    alert_rule_test:
      - alertname: GfxkilnDatabaseUnreachable
        eval_time: 10m
      - alertname: GfxkilnDatabaseUnreachable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: The server a cannot read PostgreSQL.
              description: It accepts and moves no build until the database answers.
  - interval: 1m
    input_series:
      - series: gfxkiln_queue_waiting_tasks{queue="compile"}
        values: 3x40
      - series: gfxkiln_queue_served{queue="compile"}
        values: 1x15 0x25
      - series: gfxkiln_queue_waiting_tasks{queue="import"}
        values: 0x40
      - series: gfxkiln_queue_served{queue="import"}
        values: 0x40
    alert_rule_test:
      - alertname: GfxkilnNoCompileWorker
        eval_time: 15m
      - alertname: GfxkilnNoCompileWorker
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, queue: compile}
            exp_annotations:
              summary: Tasks wait in the compile queue, and no worker serves it.
              description: Start a worker, or resume a drained one.
  - interval: 1m
    input_series:
      - series: gfxkiln_queue_oldest_wait_seconds{queue="compile"}
        values: 0+60x60
      - series: gfxkiln_queue_served{queue="compile"}
        values: 1x60
      - series: gfxkiln_queue_oldest_wait_seconds{queue="gfx942"}
        values: 0+60x60
      - series: gfxkiln_queue_served{queue="gfx942"}
        values: 0x60
    alert_rule_test:
      - alertname: GfxkilnQueueSlow
        eval_time: 30m
      - alertname: GfxkilnQueueSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, queue: compile}
            exp_annotations:
              summary: A task has waited over 30 minutes in the compile queue.
              description: Its build's page says why. If all workers are busy, add more.
  - interval: 1m
    input_series:
      - series: gfxkiln_held_targets{queue="gfx942"}
        values: 2x60
      - series: gfxkiln_queue_served{queue="gfx942"}
        values: 1x10 0x50
      - series: gfxkiln_held_targets{queue="gfx1201"}
        values: 2x60
      - series: gfxkiln_queue_served{queue="gfx1201"}
        values: 0x60
    alert_rule_test:
      - alertname: GfxkilnChipLostItsWorkers
        eval_time: 35m
      - alertname: GfxkilnChipLostItsWorkers
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, queue: gfx942}
            exp_annotations:
              summary: Targets are held for gfx942, which has lost its last device.
              description: The Workers page shows whether it is offline, drained or quarantined.
  - interval: 1m
    input_series:
      - series: gfxkiln_compiles_total{result="failed",instance="a"}
        values: 0+1x40 45+5x50
      - series: gfxkiln_compiles_total{result="failed",instance="b"}
        values: 0+1x40 45+5x50
      - series: gfxkiln_compiles_total{result="compiled",instance="a"}
        values: 0+9x91
      - series: gfxkiln_compiles_total{result="compiled",instance="b"}
        values: 0+9x91
    alert_rule_test:
      - alertname: GfxkilnCompilesFailing
        eval_time: 40m
      - alertname: GfxkilnCompilesFailing
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a quarter of the compiles fail.
              description: The Failures page groups them by cause and owner.
  - interval: 1m
    input_series:
      - series: gfxkiln_validations_total{result="rejected"}
        values: 4x10 5x10
    alert_rule_test:
      - alertname: GfxkilnArtifactsRejected
        eval_time: 10m
      - alertname: GfxkilnArtifactsRejected
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A device rejected a compiled target.
              description: It did not load or gave wrong numbers. Its build's page has the evidence.
  - interval: 1m
    input_series:
      - series: gfxkiln_task_tries_total{outcome="lost"}
        values: 0x20 1x20 2+1x10
    alert_rule_test:
      - alertname: GfxkilnWorkersDying
        eval_time: 35m
      - alertname: GfxkilnWorkersDying
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Workers keep vanishing while they run tasks.
              description: Look for out-of-memory kills, evictions and network faults on their nodes.
  - interval: 1m
    input_series:
      - series: gfxkiln_devices{state="quarantined"}
        values: 0x10 1x30
      - series: gfxkiln_devices{state="ready"}
        values: 8x41
    alert_rule_test:
      - alertname: GfxkilnDeviceOutOfService
        eval_time: 20m
      - alertname: GfxkilnDeviceOutOfService
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, state: quarantined}
            exp_annotations:
              summary: A device is quarantined.
              description: The Workers page has the reason, and releases a quarantine.
