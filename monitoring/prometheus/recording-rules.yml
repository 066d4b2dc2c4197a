# Rates and ratios for each host, systemd unit and Kubernetes pod.
#
# Every rule keeps the session label, because two sessions may count the same thing. A ratio has
# no series while its divisor stands still. Names come from pmu_cgroup_info.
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
      # A metric with a weight is a ratio. One without is a rate, which may be added up.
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
      # Above 0 where some count of the last five minutes is partial.
      - record: instance:pmu_gaps:increase5m
        expr: sum by (job, instance, session) (increase(pmu_gaps_total[5m]))
      # The share of the time that an event was on a counter: 1 unless multiplexed or lent.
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
      # The sum of llc-mpki is a thousand times the misses, whichever event this CPU has for them.
      - record: unit:pmu_llc_misses:rate5m
        expr: sum without (metric) (unit:pmu_metric_sum:rate5m{metric="llc-mpki"}) / 1000

  # A pod that has several cgroups in a session, one for each container, is their sum.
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
