pmud-exporter(8) "pmud"

# NAME

pmud-exporter - serve pmud's counts to Prometheus

# SYNOPSIS

*pmud-exporter* [*--listen* _HOST_:_PORT_] [*--session* _NAME_]... [*-e* _LIST_] [*--by* _KEY_]

# DESCRIPTION

*pmud-exporter* is an unprivileged client of *pmud*(8) that serves _/metrics_
over HTTP. A _standing session_ is one that *pmud.conf*(5) defines.
Without *--session* and *-e* it exports every standing session, or
the category *basic* if there are none. It follows reloads and restarts of the
daemon by itself. What is not counted has no series.

# OPTIONS

*--listen* _HOST_:_PORT_
	Where to listen; *127.0.0.1:19768* by default. Write IPv6 as *[::1]:*_PORT_.
	Whoever can connect can read the counts.

*--session* _NAME_
	Export this standing session. It may be repeated.

*-e*, *--events* _LIST_
	Count these on all CPUs. It may be repeated.

*--by* _KEY_
	*total*, *cpu* (the default), *core*, *package* or *node*. A cgroup session
	is always split by cgroup.

*--kubelet-logs* _DIR_
	The folder that holds the kubelet's _pods/_ and _containers/_, whose entries
	give pods their names; _/var/log_ by default.

*--socket* _PATH_
	The daemon's socket; else *$PMUD_SOCKET*, else _/run/pmud/pmud.sock_.

*--timeout* _MS_
	How long a scrape waits for the daemon; 2000 by default.

*-h*, *--help*, *-V*, *--version*
	Print the help or the version.

# METRICS

*pmu_events_total*
	The counts, with the labels *session*, *event* and the key. Events with a
	unit go to *pmu_time_seconds_total*, *pmu_energy_joules_total* or
	*pmu_bytes_total* instead, and temperatures to *pmu_temperature_celsius*.

*pmu_metric_total*, *pmu_metric_weight_total*, *pmu_metric_negative_total*
	Metrics, as counters. The rate of the first is a metric such as *flops*.
	Divided by the rate of the second, it is a ratio such as *ipc*. The third is
	what must be taken from the first, for a formula that can fall below 0.

*pmu_cgroup_info*
	Always 1, with a cgroup's *namespace*, *pod*, *uid*, *container* and *unit*.

*pmu_gaps_total*
	Grows while some of a session's work goes uncounted.

*pmu_event_enabled_seconds_total*, *pmu_event_running_seconds_total*
	How long an event was wanted, and how long it counted.

*pmu_event_supported*, *pmu_metric_supported*
	0 for what this machine cannot count.

*pmu_skipped_cgroups*
	Matching cgroups that a session leaves out for want of descriptors.

*pmu_session_up*
	0 for a session that the daemon lacks or refuses to open.

*pmu_config_last_reload_successful*
	0 if the daemon refused the configuration that it last read.

*pmu_up*
	0 while the daemon is gone or stuck.

# FILES

_/etc/default/pmud-exporter_
	The flags for _pmud-exporter.service_, in *ARGS*.

# SEE ALSO

*pmud*(8), *pmud.conf*(5), *pmuctl*(1)
