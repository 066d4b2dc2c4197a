pmud(8) "pmud"

# NAME

pmud - share the CPU's performance counters

# SYNOPSIS

*pmud* [*--socket* _PATH_] [*--config* _FILE_] [*--check-config*]

# DESCRIPTION

*pmud* owns a machine's performance counters. It merges its clients' requests,
has the events take turns when they do not fit the counters, and says how far
each count can be trusted. Clients speak JSON-RPC 2.0 on a UNIX socket, one
message a line; *pmuctl call rpc.discover* describes the methods.

It stays in the foreground and logs to standard error. It needs *CAP_PERFMON*,
or *CAP_SYS_ADMIN* where _kernel.perf_event_paranoid_ is above 2. Beside
*CAP_PERFMON* it needs *CAP_BPF* to count cgroups with its BPF program. Only a
small helper process keeps these capabilities.

Root and the daemon's own user may do everything. Other members of the socket's
group may read the sessions that *pmud.conf*(5) defines, count core and software
events on CPUs, and count their own processes and cgroups.

# OPTIONS

*--socket* _PATH_
	Where to listen; else *$PMUD_SOCKET*, else _/run/pmud/pmud.sock_. A socket
	passed by systemd comes first.

*--config* _FILE_
	The configuration; else _/etc/pmud/pmud.conf_, if it exists.

*--check-config*
	Check the configuration and exit. A mistake is named by file and line.

*-h*, *--help*, *-V*, *--version*
	Print the help or the version.

# SIGNALS

*SIGHUP*
	Reload the configuration. Events that remain keep their counts, and a bad
	file changes nothing.

*SIGTERM*, *SIGINT*
	Stop.

# EXIT STATUS

0 after a clean stop or check, 1 for a failure, and 2 for a mistake on the
command line.

# SEE ALSO

*pmuctl*(1), *pmud.conf*(5), *pmud-exporter*(8), *libpmud*(3),
*perf_event_open*(2)
