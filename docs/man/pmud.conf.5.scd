pmud.conf(5) "pmud"

# NAME

pmud.conf - the configuration of pmud

# DESCRIPTION

_/etc/pmud/pmud.conf_ is an optional INI file. *pmud --check-config* checks it,
and *SIGHUP* makes *pmud*(8) reload it. Comments begin with *#* or *;*. Items
of a list have commas between them.

## [daemon]

*event_tables* = _FOLDER_
	A folder like perf's _pmu-events/arch_, whose events and metrics are used in
	place of the installed ones.

*socket_group* = _GROUP_
	The group whose members may connect. Under systemd, *SocketGroup=* in
	_pmud.socket_ decides instead.

*attribution* = *auto* | *native*
	With *auto*, the default, cgroups share the counters of their CPUs where the
	kernel can run pmud's BPF program. With *native*, each cgroup gets events of
	its own, and nothing can be counted by process.

## [session NAME]

This defines a _standing session_, which counts for as long as the daemon runs.
Every client may read it.

*events* = _LIST_
	Events, categories and metrics, as *pmuctl list* shows them. Required.

*cpus* = _CPUS_
	Such as *0-3,8*. The default is every CPU that is not isolated.

*cgroup* = _LIST_
	Paths or globs below the cgroup v2 root; *\*\** matches any depth. A glob
	follows cgroups as they come and go.

*pinned* = *yes* | *no*
	With *yes*, the session has counters to itself. Its events then never take
	turns with others, so its counts are not estimates. The default is *no*.

## [category NAME]

*events* = _LIST_
	The events that _NAME_ stands for.

## [metric NAME]

*expr* = _EXPRESSION_
	Arithmetic over numbers, and over events and metrics in braces.
	*{duration_time}* is the reading's span in seconds. There are comparisons,
	*min*(_a_, _b_), *max*(_a_, _b_) and _a_ *if* _c_ *else* _b_. A division by
	zero gives no value. Required.

*unit* = _TEXT_
	What readings give as its unit.

# EXAMPLE

```
[session services]
events = ipc, faults-per-switch
cgroup = system.slice/**/*.service

[metric faults-per-switch]
expr = {page-faults} / {context-switches}
```

# SEE ALSO

*pmud*(8), *pmuctl*(1), *pmud-exporter*(8)
