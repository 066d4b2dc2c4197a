pmud-exporter(8) "pmud"

# NAME

pmud-exporter - serve pmud's counts to Prometheus

# SYNOPSIS

*pmud-exporter* [*--listen* _HOST_:_PORT_] [*--session* _NAME_]... [*-e* _LIST_] [*--by* _KEY_]

# DESCRIPTION

*pmud-exporter* is an unprivileged client of *pmud*(8) that serves _/metrics_
over HTTP. Without *--session* and *-e* it exports every standing session, or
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
	*pmu_bytes_total* instead.

*pmu_event_enabled_seconds_total*, *pmu_event_running_seconds_total*
	How long an event was wanted, and how long it counted.

*pmu_event_supported*
	0 for an event that this machine cannot count.

*pmu_skipped_cgroups*
	Matching cgroups that a session leaves out for want of descriptors.

*pmu_session_up*
	0 for a session that the daemon lacks or refuses to open.

*pmu_up*
	0 while the daemon is gone or stuck.

# FILES

_/etc/default/pmud-exporter_
	The flags for _pmud-exporter.service_, in *ARGS*.

# SEE ALSO

*pmud*(8), *pmud.conf*(5), *pmuctl*(1)
