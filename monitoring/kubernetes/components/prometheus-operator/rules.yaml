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
        - record: instance:pmu_metric_sum:rate5m
          expr: |
            rate(pmu_metric_total{cgroup=""}[5m]) - rate(pmu_metric_negative_total[5m])
            or rate(pmu_metric_total{cgroup=""}[5m])
        - record: instance:pmu_metric_weight:rate5m
          expr: rate(pmu_metric_weight_total{cgroup=""}[5m])
        - record: instance:pmu_metric:rate5m
          expr: |
            instance:pmu_metric_sum:rate5m / (instance:pmu_metric_weight:rate5m > 0)
            or (instance:pmu_metric_sum:rate5m unless instance:pmu_metric_weight:rate5m)
        - record: job:pmu_metric_sum:rate5m
          expr: sum by (job, session, metric) (instance:pmu_metric_sum:rate5m)
        - record: job:pmu_metric_weight:rate5m
          expr: sum by (job, session, metric) (instance:pmu_metric_weight:rate5m)
        - record: job:pmu_metric:rate5m
          expr: |
            job:pmu_metric_sum:rate5m / (job:pmu_metric_weight:rate5m > 0)
            or (job:pmu_metric_sum:rate5m unless job:pmu_metric_weight:rate5m)
        - record: instance:pmu_gaps:increase5m
          expr: sum by (job, instance, session) (increase(pmu_gaps_total[5m]))
        - record: instance:pmu_coverage:ratio_rate5m
          expr: |
            sum by (job, instance, session, event) (rate(pmu_event_running_seconds_total[5m])) /
            (sum by (job, instance, session, event) (rate(pmu_event_enabled_seconds_total[5m])) > 0)
    - name: pmud-units
      rules:
        - record: unit:pmu_events:rate5m
          expr: |
            sum by (job, instance, session, event, unit) (
              rate(pmu_events_total[5m])
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
        - record: unit:pmu_time_seconds:rate5m
          expr: |
            sum by (job, instance, session, event, unit) (
              rate(pmu_time_seconds_total[5m])
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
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
        - record: unit:pmu_metric_sum:rate5m
          expr: |
            sum by (job, instance, session, metric, unit) (
              (rate(pmu_metric_total[5m]) - rate(pmu_metric_negative_total[5m])
                or rate(pmu_metric_total[5m]))
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
        - record: unit:pmu_metric_weight:rate5m
          expr: |
            sum by (job, instance, session, metric, unit) (
              rate(pmu_metric_weight_total[5m])
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
        - record: unit:pmu_metric:rate5m
          expr: |
            unit:pmu_metric_sum:rate5m / (unit:pmu_metric_weight:rate5m > 0)
            or (unit:pmu_metric_sum:rate5m unless unit:pmu_metric_weight:rate5m)
        - record: unit:pmu_coverage:ratio_rate5m
          expr: |
            min by (job, instance, session, unit) (
              rate(pmu_event_running_seconds_total[5m]) / (rate(pmu_event_enabled_seconds_total[5m]) > 0)
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
        - record: unit:pmu_gaps:increase5m
          expr: |
            sum by (job, instance, session, unit) (
              increase(pmu_gaps_total[5m])
              * on (job, instance, cgroup) group_left (unit) pmu_cgroup_info{unit=~".+[.]service"})
        - record: unit:pmu_llc_misses:rate5m
          expr: sum without (metric) (unit:pmu_metric_sum:rate5m{metric="llc-mpki"}) / 1000
    - name: pmud-pods
      rules:
        - record: pod:pmu_events:rate5m
          expr: |
            sum by (job, instance, session, event, uid, namespace, pod) (
              rate(pmu_events_total[5m])
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
        - record: pod:pmu_time_seconds:rate5m
          expr: |
            sum by (job, instance, session, event, uid, namespace, pod) (
              rate(pmu_time_seconds_total[5m])
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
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
        - record: pod:pmu_metric_sum:rate5m
          expr: |
            sum by (job, instance, session, metric, uid, namespace, pod) (
              (rate(pmu_metric_total[5m]) - rate(pmu_metric_negative_total[5m])
                or rate(pmu_metric_total[5m]))
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
        - record: pod:pmu_metric_weight:rate5m
          expr: |
            sum by (job, instance, session, metric, uid, namespace, pod) (
              rate(pmu_metric_weight_total[5m])
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
        - record: pod:pmu_metric:rate5m
          expr: |
            pod:pmu_metric_sum:rate5m / (pod:pmu_metric_weight:rate5m > 0)
            or (pod:pmu_metric_sum:rate5m unless pod:pmu_metric_weight:rate5m)
        - record: pod:pmu_coverage:ratio_rate5m
          expr: |
            min by (job, instance, session, uid, namespace, pod) (
              rate(pmu_event_running_seconds_total[5m]) / (rate(pmu_event_enabled_seconds_total[5m]) > 0)
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
        - record: pod:pmu_gaps:increase5m
          expr: |
            sum by (job, instance, session, uid, namespace, pod) (
              increase(pmu_gaps_total[5m])
              * on (job, instance, cgroup) group_left (uid, namespace, pod) pmu_cgroup_info{uid!=""})
        - record: pod:pmu_llc_misses:rate5m
          expr: sum without (metric) (pod:pmu_metric_sum:rate5m{metric="llc-mpki"}) / 1000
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
