# For `promtool test rules`. Two instances report each figure, and each alert must still fire once.
rule_files:
  - ../../config/prometheus/alerts.yml

tests:
  - interval: 1m
    input_series:
      - series: coverset_verdict{job="coverset", instance="a", model="m", verdict="failing"}
        values: 0 0 1 1
      - series: coverset_verdict{job="coverset", instance="b", model="m", verdict="failing"}
        values: 0 0 1 1
      - series: coverset_open_alerts{job="coverset", instance="a", kind="coverage", model="m"}
        values: _ _ 1 1
      - series: coverset_open_alerts{job="coverset", instance="a", kind="labels-unmatched"}
        values: 0 0 1 1
      - series: coverset_open_alerts{job="coverset", instance="b", kind="labels-unmatched"}
        values: 0 0 1 1
    alert_rule_test:
      - eval_time: 1m
        alertname: CoversetSetsFailing
      - eval_time: 1m
        alertname: CoversetNeedsALook
      - eval_time: 2m
        alertname: CoversetSetsFailing
        exp_alerts:
          - exp_labels: { job: coverset, model: m, severity: critical }
            exp_annotations:
              summary: The sets, intervals or decisions of model m are wrong more often than promised.
              description: The dashboard says since when, and for which classes and groups.
      - eval_time: 2m
        alertname: CoversetNeedsALook
        exp_alerts:
          - exp_labels: { job: coverset, kind: labels-unmatched, severity: warning }
            exp_annotations:
              summary: Coverset has an open labels-unmatched alert for all models.
              description: The dashboard and /api/summary say what happened and what to do.

  - interval: 1m
    input_series:
      - series: coverset_unverified_ratio{job="coverset", instance="a", model="m"}
        values: 0.3x70
      - series: coverset_unverified_ratio{job="coverset", instance="b", model="m"}
        values: 0.3x70
      - series: coverset_unverified_ratio{job="coverset", instance="a", model="checked"}
        values: 0x70
    alert_rule_test:
      - eval_time: 30m
        alertname: CoversetTrafficUnverified
      - eval_time: 65m
        alertname: CoversetTrafficUnverified
        exp_alerts:
          - exp_labels: { job: coverset, model: m, severity: warning }
            exp_annotations:
              summary: No labels speak for part of the traffic of model m.
              description: Its coverage is unknown there. The dashboard says which events to label.
