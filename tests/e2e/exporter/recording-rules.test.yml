rule_files:
  - ../../../monitoring/prometheus/recording-rules.yml

tests:
  - name: a host's ratios come from the sums over its CPUs, without the cgroups
    interval: 1m
    input_series:
      - series: 'pmu_events_total{cpu="0", event="instructions"}'
        values: 0+420x10
      - series: 'pmu_events_total{cpu="0", event="cycles"}'
        values: 0+60x10
      - series: 'pmu_events_total{cpu="1", event="instructions"}'
        values: 0+60x10
      - series: 'pmu_events_total{cpu="1", event="cycles"}'
        values: 0+180x10
      - series: 'pmu_events_total{cgroup="a.service", event="cycles"}'
        values: 0+540x10
      - series: 'pmu_events_total{cpu="0", event="cache-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cpu="0", event="cache-references"}'
        values: 0+240x10
      - series: 'pmu_events_total{cpu="0", event="branch-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cpu="0", event="branches"}'
        values: 0+480x10
    promql_expr_test:
      - expr: instance:pmu_ipc:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'instance:pmu_ipc:ratio_rate5m{}'
            value: 2
      - expr: instance:pmu_cache_misses_per_reference:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'instance:pmu_cache_misses_per_reference:ratio_rate5m{}'
            value: 0.25
      - expr: instance:pmu_branch_misses_per_branch:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'instance:pmu_branch_misses_per_branch:ratio_rate5m{}'
            value: 0.125

  - name: units are found in any slice, but not in containers, and idle ones have no ratio
    interval: 1m
    input_series:
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="instructions"}'
        values: 0+360x10
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="cycles"}'
        values: 0+120x10
      - series: 'pmu_events_total{cgroup="system.slice/system-getty.slice/getty@tty1.service", event="instructions"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="system.slice/system-getty.slice/getty@tty1.service", event="cycles"}'
        values: 0+120x10
      - series: 'pmu_events_total{cgroup="system.slice/idle.service", event="instructions"}'
        values: 0+0x10
      - series: 'pmu_events_total{cgroup="system.slice/idle.service", event="cycles"}'
        values: 0+0x10
      - series: 'pmu_events_total{cgroup="machine.slice/box.scope/system.slice/web.service", event="instructions"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="machine.slice/box.scope/system.slice/web.service", event="cycles"}'
        values: 0+480x10
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="cache-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="cache-references"}'
        values: 0+240x10
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="branch-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="system.slice/web.service", event="branches"}'
        values: 0+480x10
      - series: 'pmu_time_seconds_total{cgroup="system.slice/web.service", event="task-clock"}'
        values: 0+30x10
    promql_expr_test:
      - expr: unit:pmu_ipc:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'unit:pmu_ipc:ratio_rate5m{unit="web.service"}'
            value: 3
          - labels: 'unit:pmu_ipc:ratio_rate5m{unit="getty@tty1.service"}'
            value: 0.5
      - expr: unit:pmu_cache_misses_per_reference:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'unit:pmu_cache_misses_per_reference:ratio_rate5m{unit="web.service"}'
            value: 0.25
      - expr: unit:pmu_branch_misses_per_branch:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'unit:pmu_branch_misses_per_branch:ratio_rate5m{unit="web.service"}'
            value: 0.125
      - expr: unit:pmu_time_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'unit:pmu_time_seconds:rate5m{unit="web.service", event="task-clock"}'
            value: 0.5

  - name: pods have their UID at either depth and with either driver
    interval: 1m
    input_series:
      - series: 'pmu_events_total{cgroup="kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice", event="instructions"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice", event="cycles"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="instructions"}'
        values: 0+120x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="cycles"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod0123456789abcdef0123456789abcdef.slice", event="instructions"}'
        values: 0+180x10
      - series: 'pmu_events_total{cgroup="kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod0123456789abcdef0123456789abcdef.slice", event="cycles"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable", event="instructions"}'
        values: 0+240x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable", event="cycles"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="cache-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="cache-references"}'
        values: 0+240x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="branch-misses"}'
        values: 0+60x10
      - series: 'pmu_events_total{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", event="branches"}'
        values: 0+480x10
      - series: 'pmu_time_seconds_total{cgroup="kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice", event="task-clock"}'
        values: 0+120x10
    promql_expr_test:
      - expr: pod:pmu_ipc:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_ipc:ratio_rate5m{uid="11111111-2222-3333-4444-555555555555"}'
            value: 1
          - labels: 'pod:pmu_ipc:ratio_rate5m{uid="aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"}'
            value: 2
          - labels: 'pod:pmu_ipc:ratio_rate5m{uid="0123456789abcdef0123456789abcdef"}'
            value: 3
      - expr: pod:pmu_cache_misses_per_reference:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_cache_misses_per_reference:ratio_rate5m{uid="aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"}'
            value: 0.25
      - expr: pod:pmu_branch_misses_per_branch:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_branch_misses_per_branch:ratio_rate5m{uid="aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"}'
            value: 0.125
      - expr: pod:pmu_time_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_time_seconds:rate5m{uid="11111111-2222-3333-4444-555555555555", event="task-clock"}'
            value: 2
