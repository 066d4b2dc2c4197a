# Made by make-rules. Edit the rules in monitoring/prometheus.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pmud
spec:
  groups:
    - name: pmud-hosts
      rules:
        - record: instance:pmu_events:rate5m
          expr: sum by (job, instance, session, event) (rate(pmu_events_total{cgroup=""}[5m]))
        - record: instance:pmu_ipc:ratio_rate5m
          expr: |
            instance:pmu_events:rate5m{event="instructions"} / ignoring (event)
            (instance:pmu_events:rate5m{event="cycles"} > 0)
        - record: instance:pmu_cache_misses_per_reference:ratio_rate5m
          expr: |
            instance:pmu_events:rate5m{event="cache-misses"} / ignoring (event)
            (instance:pmu_events:rate5m{event="cache-references"} > 0)
        - record: instance:pmu_branch_misses_per_branch:ratio_rate5m
          expr: |
            instance:pmu_events:rate5m{event="branch-misses"} / ignoring (event)
            (instance:pmu_events:rate5m{event="branches"} > 0)
        - record: instance:pmu_coverage:ratio_rate5m
          expr: |
            sum by (job, instance, session, event) (rate(pmu_event_running_seconds_total[5m])) /
            (sum by (job, instance, session, event) (rate(pmu_event_enabled_seconds_total[5m])) > 0)
    - name: pmud-units
      rules:
        - record: unit:pmu_events:rate5m
          expr: |
            sum by (job, instance, session, event, unit) (label_replace(
              rate(pmu_events_total{cgroup=~`([^/]+\.slice/)*[^/]+\.service`}[5m]),
              "unit", "$1", "cgroup", `(?:.*/)?(.+)`))
        - record: unit:pmu_time_seconds:rate5m
          expr: |
            sum by (job, instance, session, event, unit) (label_replace(
              rate(pmu_time_seconds_total{cgroup=~`([^/]+\.slice/)*[^/]+\.service`}[5m]),
              "unit", "$1", "cgroup", `(?:.*/)?(.+)`))
        - record: unit:pmu_ipc:ratio_rate5m
          expr: |
            unit:pmu_events:rate5m{event="instructions"} / ignoring (event)
            (unit:pmu_events:rate5m{event="cycles"} > 0)
        - record: unit:pmu_cache_misses_per_reference:ratio_rate5m
          expr: |
            unit:pmu_events:rate5m{event="cache-misses"} / ignoring (event)
            (unit:pmu_events:rate5m{event="cache-references"} > 0)
        - record: unit:pmu_branch_misses_per_branch:ratio_rate5m
          expr: |
            unit:pmu_events:rate5m{event="branch-misses"} / ignoring (event)
            (unit:pmu_events:rate5m{event="branches"} > 0)
    - name: pmud-pods
      rules:
        - record: pod:pmu_events:rate5m
          expr: |
            sum by (job, instance, session, event, uid) (label_replace(label_replace(
              rate(pmu_events_total{cgroup=~`.*kubepods.*[-/]pod[0-9a-f_-]+(\.slice)?`}[5m]),
              "uid", "$1", "cgroup", `.*pod([0-9a-f_-]+)(?:\.slice)?`),
              "uid", "$1-$2-$3-$4-$5", "uid", `(.+)_(.+)_(.+)_(.+)_(.+)`))
        - record: pod:pmu_time_seconds:rate5m
          expr: |
            sum by (job, instance, session, event, uid) (label_replace(label_replace(
              rate(pmu_time_seconds_total{cgroup=~`.*kubepods.*[-/]pod[0-9a-f_-]+(\.slice)?`}[5m]),
              "uid", "$1", "cgroup", `.*pod([0-9a-f_-]+)(?:\.slice)?`),
              "uid", "$1-$2-$3-$4-$5", "uid", `(.+)_(.+)_(.+)_(.+)_(.+)`))
        - record: pod:pmu_ipc:ratio_rate5m
          expr: |
            pod:pmu_events:rate5m{event="instructions"} / ignoring (event)
            (pod:pmu_events:rate5m{event="cycles"} > 0)
        - record: pod:pmu_cache_misses_per_reference:ratio_rate5m
          expr: |
            pod:pmu_events:rate5m{event="cache-misses"} / ignoring (event)
            (pod:pmu_events:rate5m{event="cache-references"} > 0)
        - record: pod:pmu_branch_misses_per_branch:ratio_rate5m
          expr: |
            pod:pmu_events:rate5m{event="branch-misses"} / ignoring (event)
            (pod:pmu_events:rate5m{event="branches"} > 0)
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
