# Every instance reports the figures of the whole deployment, so these take the `max` over instances, never the
# `sum`. Give each deployment a job of its own whose name starts with "coverset".
groups:
  # Coverset's own tests have already waited for evidence, so these need no `for`.
  - name: coverset-sets
    rules:
      - alert: CoversetSetsFailing
        expr: max by (job, model) (coverset_verdict{verdict="failing"}) == 1
        labels:
          severity: critical
        annotations:
          summary: The sets, intervals or decisions of model {{ $labels.model }} are wrong more often than promised.
          description: The dashboard says since when, and for which classes and groups.

      - alert: CoversetNeedsALook
        expr: max by (job, model, kind) (coverset_open_alerts{kind!~"coverage|unreachable|decision-error"}) > 0
        labels:
          severity: warning
        annotations:
          summary: Coverset has an open {{ $labels.kind }} alert for {{ or $labels.model "all models" }}.
          description: The dashboard and /api/summary say what happened and what to do.

      - alert: CoversetDecidingNothing
        expr: max by (job, model, status) (coverset_decision_status{status=~"too-few-labels|nothing-safe"}) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Model {{ $labels.model }} has decided nothing for an hour ({{ $labels.status }}).
          description: Every event is going to review. Send it labels, raise --max-error, or retrain.

      - alert: CoversetTrafficUnverified
        expr: max by (job, model) (coverset_unverified_ratio) > 0.01
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: No labels speak for part of the traffic of model {{ $labels.model }}.
          description: Its coverage is unknown there. The dashboard says which events to label.

      - alert: CoversetStillWarming
        expr: max by (job, model) (rate(coverset_warming_sets_total[5m])) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Model {{ $labels.model }} has been making warming sets or intervals for an hour.
          description: Send it labels, or start it from held-out rows with --calibration.

  - name: coverset-service
    rules:
      - alert: CoversetDown
        expr: up{job=~"coverset.*"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot scrape {{ $labels.instance }}.
          description: Check that the process runs, and that the token matches.

      - alert: CoversetNotReady
        expr: coverset_instance_ready == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Instance {{ $labels.instance }} is not ready.
          description: Its /readyz gives the reason.

      - alert: CoversetStalled
        expr: coverset_instance_stalled == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Instance {{ $labels.instance }} answers predictions, but its labels or alerts are held up.
          description: Its /readyz gives the reason.

      - alert: CoversetOverruled
        expr: coverset_instance_overruled == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Instance {{ $labels.instance }} has other options than its deployment.
          description: A rollout or a rollback is unfinished. Its /readyz names the options.

      - alert: CoversetFallingBehind
        expr: coverset_instance_lag_records > 10000 and deriv(coverset_instance_lag_records[5m]) >= 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.stage }} stage of {{ $labels.instance }} lags, and is not catching up.
          description: Add instances, up to the number of partitions.

      - alert: CoversetRefusingRecords
        expr: max by (job) (increase(coverset_refused_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: Records are going to the dead-letter topic.
          description: Each dead letter carries its reason.
