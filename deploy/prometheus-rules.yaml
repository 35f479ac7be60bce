# Alerts for gfxkiln. Every server reports the same figures, so the rules take the maximum over servers, not the sum.
groups:
  - name: gfxkiln
    rules:
      - alert: GfxkilnDown
        expr: absent(gfxkiln_database_up)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No gfxkiln server answers.
          description: Look at the servers' logs and at the scrape configuration.
      - alert: GfxkilnDatabaseUnreachable
        expr: gfxkiln_database_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The server {{ $labels.instance }} cannot read PostgreSQL.
          description: It accepts and moves no build until the database answers.
      - alert: GfxkilnNoCompileWorker
        expr: >-
          max by (queue) (gfxkiln_queue_waiting_tasks{queue=~"compile|import"}) > 0
          and max by (queue) (gfxkiln_queue_served) == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Tasks wait in the {{ $labels.queue }} queue, and no worker serves it.
          description: Start a worker, or resume a drained one.
      - alert: GfxkilnQueueSlow
        expr: >-
          max by (queue) (gfxkiln_queue_oldest_wait_seconds) > 1800
          and max by (queue) (gfxkiln_queue_served) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A task has waited over 30 minutes in the {{ $labels.queue }} queue.
          description: Its build's page says why. If all workers are busy, add more.
      - alert: GfxkilnChipLostItsWorkers
        expr: >-
          max by (queue) (gfxkiln_held_targets) > 0
          and max by (queue) (gfxkiln_queue_served) == 0
          and max by (queue) (max_over_time(gfxkiln_queue_served[1d])) == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Targets are held for {{ $labels.queue }}, which has lost its last device.
          description: The Workers page shows whether it is offline, drained or quarantined.
      - alert: GfxkilnCompilesFailing
        expr: >-
          max(increase(gfxkiln_compiles_total{result="failed"}[30m])) >= 5
          and max(increase(gfxkiln_compiles_total{result="failed"}[30m]))
            / sum(max by (result) (increase(gfxkiln_compiles_total[30m]))) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over a quarter of the compiles fail.
          description: The Failures page groups them by cause and owner.
      - alert: GfxkilnArtifactsRejected
        expr: max(increase(gfxkiln_validations_total{result="rejected"}[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A device rejected a compiled target.
          description: It did not load or gave wrong numbers. Its build's page has the evidence.
      - alert: GfxkilnWorkersDying
        expr: max(increase(gfxkiln_task_tries_total{outcome="lost"}[30m])) >= 3
        labels:
          severity: warning
        annotations:
          summary: Workers keep vanishing while they run tasks.
          description: Look for out-of-memory kills, evictions and network faults on their nodes.
      - alert: GfxkilnDeviceOutOfService
        expr: max by (state) (gfxkiln_devices{state=~"quarantined|broken"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A device is {{ $labels.state }}.
          description: The Workers page has the reason, and releases a quarantine.
