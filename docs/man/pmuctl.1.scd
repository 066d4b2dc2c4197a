pmuctl(1) "pmud"

# NAME

pmuctl - count CPU events through pmud

# SYNOPSIS

*pmuctl stat* [*-e* _LIST_] [*-a*] [*-C* _CPUS_] [*-p* _PID_] [*-G* _CGROUP_] [_OPTION_...] [*--* _COMMAND_...]++
*pmuctl top* [_OPTION_...] [_SESSION_]++
*pmuctl read* [_OPTION_...] _SESSION_++
*pmuctl list* [*events* | *categories* | *metrics*] [_PATTERN_] [*--model* _MODEL_]++
*pmuctl explain* _NAME_... [*--model* _MODEL_]++
*pmuctl status* | *doctor*++
*pmuctl reserve --* _COMMAND_...++
*pmuctl call* _METHOD_ [_PARAMS_]

# COMMANDS

*stat*
	Counts _COMMAND_ and its children from exec to exit. With *-a*, *-C*, *-p*
	or *-G*, counts that target while _COMMAND_ runs. With no _COMMAND_, counts
	until Ctrl-C, on every CPU by default. Results go to standard output.

*top*
	Shows live rates by CPU or by cgroup, of a standing _SESSION_ or of its own.
	Left and Right choose the column to sort by, *r* reverses, *b* groups CPUs
	another way, Up, Down, PgUp, PgDn, Home and End scroll, and *q* quits.

*read*
	Prints the counts of a session, such as one from *pmud.conf*(5).

*list*
	Lists events, categories and metrics, and says why any cannot be counted.
	_PATTERN_ is a part of a name, or a glob.

*explain*
	Shows how each _NAME_ is encoded, and how the events would be grouped.

*status*
	Shows the daemon, the machine's PMUs and the sessions that you may see.

*doctor*
	Gives the cause and the remedy of each problem with the socket, the daemon
	or the machine. It works without a daemon.

*reserve*
	Lends all hardware counters to _COMMAND_, such as *perf record*.

*call*
	Calls a JSON-RPC method with _PARAMS_, a JSON object, and prints the result.

# OPTIONS

*pmuctl* _COMMAND_ *--help* lists those that a command takes.

*-e*, *--events* _LIST_
	Events, categories and metrics, with commas between. It may be repeated.
	The default is *basic*, and for *top* also *ipc*.

*--metric* _NAME_=_EXPR_
	A metric of your own, such as *'cpi={cycles}/{instructions}'*. It may be
	repeated. *pmud.conf*(5) describes the expressions.

*-a*, *--all-cpus*
	Count on every CPU.

*-C*, *--cpus* _CPUS_
	Count on these CPUs, such as *0-3,8* or *all*.

*-p*, *--pid* _PID_
	Count this process, its threads and its new children, until it ends.

*-G*, *--cgroup* _CGROUP_
	Count cgroups, by a path or a glob below the cgroup v2 root. It may be
	repeated.

*--pinned*
	Never multiplex; fail if the events do not fit.

*--by* _KEY_
	Split the counts by *total*, *cpu*, *core*, *package*, *node* or *cgroup*.

*-I*, *--interval* _MS_
	Show the counts of every _MS_ milliseconds.

*--sort* _NAME_
	Sort *top* by this event or metric, or by *key*.

*--model* _MODEL_
	Answer for *arm64*, *armv7*, *cortex-a9*, *skylake*, *mips74k*, *xtensa* or
	*generic* instead of this machine.

*--json*, *--csv*
	Print the daemon's result, one object a line, or CSV with a heading.

*-o*, *--output* _FILE_
	Write the results to _FILE_. *-* is standard output.

*--socket* _PATH_
	The daemon's socket; else *$PMUD_SOCKET*, else _/run/pmud/pmud.sock_.

*-h*, *--help*, *--version*
	Print the help or the version.

# EXIT STATUS

0 for success, 1 for a failure, and 2 for a mistake on the command line.
*doctor* gives 1 if a finding is an error, and *list* if nothing matches.

With a _COMMAND_, the status is the command's, as a shell gives it: 126 if it
cannot be executed, 127 if it is not found, and 128 plus a signal that ended it.
If the command succeeds and *pmuctl* does not, it is 1.

# EXAMPLES

```
pmuctl stat -e ipc,cache -- make
pmuctl stat -e cycles --by cpu -I 1000 --csv -o cycles.csv
pmuctl top -e ipc -G 'system.slice/*.service'
```

# SEE ALSO

*pmud*(8), *pmud.conf*(5), *libpmud*(3), *perf-stat*(1)
