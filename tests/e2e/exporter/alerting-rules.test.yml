rule_files:
  - ../../../monitoring/prometheus/recording-rules.yml
  - ../../../monitoring/prometheus/alerting-rules.yml

tests:
  - name: a daemon that stays down fires, and one that restarts does not
    interval: 1m
    input_series:
      - series: 'pmu_up{instance="a"}'
        values: 1 1 0 0 0 0
      - series: 'pmu_up{instance="b"}'
        values: 1 1 1 1 0 1
    alert_rule_test:
      - alertname: PmudDown
        eval_time: 3m
        exp_alerts: []
      - alertname: PmudDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: pmud on a does not answer
              description: Run pmuctl doctor there. The log of pmud-exporter has the cause.

  - name: a bridge that is down fires, and other jobs do not
    interval: 1m
    input_series:
      - series: 'up{job="pmud", instance="a"}'
        values: 0x5
      - series: 'up{job="node", instance="a"}'
        values: 0x5
    alert_rule_test:
      - alertname: PmudExporterDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: pmud, instance: a}
            exp_annotations:
              summary: pmud-exporter on a cannot be scraped
              description: Check that it runs, and that --listen names an address within reach.

  - name: a session that cannot be read fires
    interval: 1m
    input_series:
      - series: 'pmu_session_up{instance="a", session="pods"}'
        values: 0x6
      - series: 'pmu_session_up{instance="a", session="basic"}'
        values: 1x6
    alert_rule_test:
      - alertname: PmudSessionDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, session: pods}
            exp_annotations:
              summary: Session pods on a cannot be read
              description: The log of pmud-exporter has the cause.

  - name: low coverage fires, and ordinary multiplexing or an idle cgroup does not
    interval: 1m
    input_series:
      - series: 'pmu_event_enabled_seconds_total{instance="a", session="wide", event="cycles"}'
        values: 0+60x20
      - series: 'pmu_event_running_seconds_total{instance="a", session="wide", event="cycles"}'
        values: 0+3x20
      - series: 'pmu_event_enabled_seconds_total{instance="a", session="basic", event="cycles"}'
        values: 0+60x20
      - series: 'pmu_event_running_seconds_total{instance="a", session="basic", event="cycles"}'
        values: 0+15x20
      - series: 'pmu_event_enabled_seconds_total{instance="a", session="pods", cgroup="idle"}'
        values: 5x20
      - series: 'pmu_event_running_seconds_total{instance="a", session="pods", cgroup="idle"}'
        values: 0x20
    alert_rule_test:
      - alertname: PmudLowCoverage
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, session: wide}
            exp_annotations:
              summary: An event of session wide on a is counted 5% of the time
              description: Count fewer events, or find who holds the counters with pmuctl doctor.

  - name: skipped cgroups fire
    interval: 1m
    input_series:
      - series: 'pmu_skipped_cgroups{instance="a", session="pods"}'
        values: 7x10
      - series: 'pmu_skipped_cgroups{instance="a", session="services"}'
        values: 0x10
    alert_rule_test:
      - alertname: PmudSkippedCgroups
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, session: pods}
            exp_annotations:
              summary: Session pods on a leaves out 7 cgroups
              description: Raise the descriptor limit of pmud, or count fewer events or cgroups.

  - name: a refused configuration fires
    interval: 1m
    input_series:
      - series: 'pmu_config_last_reload_successful{instance="a"}'
        values: 1 0x6
      - series: 'pmu_config_last_reload_successful{instance="b"}'
        values: 1 0 0 1x4
    alert_rule_test:
      - alertname: PmudReloadFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: pmud on a refused its new configuration
              description: It goes on with the old one. pmuctl status shows the mistake.
