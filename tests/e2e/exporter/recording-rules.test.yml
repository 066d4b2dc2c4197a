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
      - series: 'pmu_cgroup_info{cgroup="system.slice/web.service", unit="web.service"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="system.slice/system-getty.slice/getty@tty1.service", unit="getty@tty1.service"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="system.slice/idle.service", unit="idle.service"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="machine.slice/box.scope/system.slice/web.service"}'
        values: 1x10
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
      - series: 'pmu_cgroup_info{cgroup="kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice", uid="11111111-2222-3333-4444-555555555555"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="kubepods/burstable/podaaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", uid="aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod0123456789abcdef0123456789abcdef.slice", uid="0123456789abcdef0123456789abcdef"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="kubepods/burstable"}'
        values: 1x10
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

  - name: the containers of a pod are added before the division, and rates are added
    interval: 1m
    input_series:
      - series: 'pmu_cgroup_info{cgroup="a", uid="1", namespace="shop", pod="web", container="app"}'
        values: 1x10
      - series: 'pmu_cgroup_info{cgroup="b", uid="1", namespace="shop", pod="web", container="proxy"}'
        values: 1x10
      - series: 'pmu_metric_total{cgroup="a", metric="llc-mpki"}'
        values: 0+180000x10
      - series: 'pmu_metric_weight_total{cgroup="a", metric="llc-mpki"}'
        values: 0+60x10
      - series: 'pmu_metric_total{cgroup="b", metric="llc-mpki"}'
        values: 0+60000x10
      - series: 'pmu_metric_weight_total{cgroup="b", metric="llc-mpki"}'
        values: 0+420x10
      - series: 'pmu_metric_total{cgroup="a", metric="flops"}'
        values: 0+60x10
      - series: 'pmu_metric_total{cgroup="b", metric="flops"}'
        values: 0+120x10
      - series: 'pmu_metric_total{cgroup="a", metric="idle"}'
        values: 0x10
      - series: 'pmu_metric_weight_total{cgroup="a", metric="idle"}'
        values: 0x10
      - series: 'pmu_metric_total{cgroup="a", metric="loss"}'
        values: 0+60x10
      - series: 'pmu_metric_negative_total{cgroup="a", metric="loss"}'
        values: 0+180x10
      - series: 'pmu_event_enabled_seconds_total{cgroup="a", event="x"}'
        values: 0+60x10
      - series: 'pmu_event_running_seconds_total{cgroup="a", event="x"}'
        values: 0+60x10
      - series: 'pmu_event_enabled_seconds_total{cgroup="a", event="y"}'
        values: 0+60x10
      - series: 'pmu_event_running_seconds_total{cgroup="a", event="y"}'
        values: 0+15x10
      - series: 'pmu_gaps_total{cgroup="a"}'
        values: 0 5x9
      - series: 'pmu_gaps_total{cgroup="b"}'
        values: 0x7 2 2 2
    promql_expr_test:
      - expr: pod:pmu_metric:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_metric:rate5m{uid="1", namespace="shop", pod="web", metric="llc-mpki"}'
            value: 500
          - labels: 'pod:pmu_metric:rate5m{uid="1", namespace="shop", pod="web", metric="flops"}'
            value: 3
          - labels: 'pod:pmu_metric:rate5m{uid="1", namespace="shop", pod="web", metric="loss"}'
            value: -2
      - expr: pod:pmu_llc_misses:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_llc_misses:rate5m{uid="1", namespace="shop", pod="web"}'
            value: 4
      - expr: pod:pmu_coverage:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_coverage:ratio_rate5m{uid="1", namespace="shop", pod="web"}'
            value: 0.25
      - expr: pod:pmu_gaps:increase5m
        eval_time: 10m
        exp_samples:
          - labels: 'pod:pmu_gaps:increase5m{uid="1", namespace="shop", pod="web"}'
            value: 2

  - name: hosts are weighted in the fleet
    interval: 1m
    input_series:
      - series: 'pmu_metric_total{instance="a", metric="ipc"}'
        values: 0+180x10
      - series: 'pmu_metric_weight_total{instance="a", metric="ipc"}'
        values: 0+60x10
      - series: 'pmu_metric_total{instance="b", metric="ipc"}'
        values: 0+180x10
      - series: 'pmu_metric_weight_total{instance="b", metric="ipc"}'
        values: 0+180x10
      - series: 'pmu_metric_total{instance="b", metric="ipc", cgroup="c"}'
        values: 0+60x10
      - series: 'pmu_metric_weight_total{instance="b", metric="ipc", cgroup="c"}'
        values: 0+120x10
    promql_expr_test:
      - expr: instance:pmu_metric:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'instance:pmu_metric:rate5m{instance="a", metric="ipc"}'
            value: 3
          - labels: 'instance:pmu_metric:rate5m{instance="b", metric="ipc"}'
            value: 1
      - expr: job:pmu_metric:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'job:pmu_metric:rate5m{metric="ipc"}'
            value: 1.5
