# Rates and ratios for each host, systemd unit and Kubernetes pod.
#
# Every rule keeps the session label, because two sessions may count the same thing. A ratio has
# no series while its divisor stands still.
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
      # The share of the time that an event was on a counter: 1 unless multiplexed or lent.
      - record: instance:pmu_coverage:ratio_rate5m
        expr: |
          sum by (job, instance, session, event) (rate(pmu_event_running_seconds_total[5m])) /
          (sum by (job, instance, session, event) (rate(pmu_event_enabled_seconds_total[5m])) > 0)

  # Only slices lie above the host's own units. That leaves out the services inside containers.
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

  # The uid label is the pod's UID as Kubernetes spells it; systemd turns its dashes to underscores.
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
