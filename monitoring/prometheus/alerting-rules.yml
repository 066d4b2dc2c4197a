# Alerts for numbers that are missing or weak. They need recording-rules.yml.
groups:
  - name: pmud-alerts
    rules:
      - alert: PmudDown
        expr: pmu_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: pmud on {{ $labels.instance }} does not answer
          description: Run pmuctl doctor there. The log of pmud-exporter has the cause.
      - alert: PmudExporterDown
        expr: up{job="pmud"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: pmud-exporter on {{ $labels.instance }} cannot be scraped
          description: Check that it runs, and that --listen names an address within reach.
      - alert: PmudSessionDown
        expr: pmu_session_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Session {{ $labels.session }} on {{ $labels.instance }} cannot be read
          description: The log of pmud-exporter has the cause.
      - alert: PmudReloadFailed
        expr: pmu_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: pmud on {{ $labels.instance }} refused its new configuration
          description: It goes on with the old one. pmuctl status shows the mistake.
      - alert: PmudLowCoverage
        expr: min by (job, instance, session) (instance:pmu_coverage:ratio_rate5m) < 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            An event of session {{ $labels.session }} on {{ $labels.instance }} is counted
            {{ $value | humanizePercentage }} of the time
          description: Count fewer events, or find who holds the counters with pmuctl doctor.
      - alert: PmudSkippedCgroups
        expr: pmu_skipped_cgroups > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Session {{ $labels.session }} on {{ $labels.instance }} leaves out {{ $value }} cgroups
          description: Raise the descriptor limit of pmud, or count fewer events or cgroups.
