# Every replica of the service reports the same gauges, so those are taken by max. Each counts its own records.
groups:
  - name: vet
    rules:
      - alert: VetIsSilent
        expr: absent(vet_queue_depth)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of vet's service reports, so gateways may hear of no revocation.
      - alert: VetQueueIsStuck
        expr: max(min_over_time(vet_queue_depth[30m])) > 0 unless sum(increase(vet_sandbox_start_seconds_count[30m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tasks are waiting, and no sandbox has run for half an hour. See whether a worker starts.
      - alert: VetRescansAreOverdue
        expr: max(vet_approved_share{kind="vetted"}) < 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: Some approved servers were not re-scanned in the time that the policy allows.
      - alert: VetBlockedAnApprovedServer
        expr: sum(increase(vet_blocked_attempts_total{during="use"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: An approved server tried something beyond its rights. See the blocked calls in the audit log.
