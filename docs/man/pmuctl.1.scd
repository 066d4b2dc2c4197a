pmuctl(1) "pmud"

# NAME

pmuctl - count CPU events through pmud

# SYNOPSIS

*pmuctl stat* [*-e* _LIST_] [*-a*] [*-C* _CPUS_] [*-p* _PIDS_] [*-G* _CGROUPS_] [_OPTION_...] [*--* _COMMAND_...]++
*pmuctl top* [_OPTION_...] [_SESSION_]++
*pmuctl read* [_OPTION_...] _SESSION_++
*pmuctl list* [*events* | *categories* | *metrics*] [_PATTERN_] [*--model* _MODEL_]++
*pmuctl explain* _NAME_... [*--model* _MODEL_]++
*pmuctl status* | *doctor* | *selftest*++
*pmuctl reserve --* _COMMAND_...++
*pmuctl call* _METHOD_ [_PARAMS_]

# DESCRIPTION

*pmuctl* is the command-line client of *pmud*(8). It counts _events_, such as
instructions and page faults. A _category_ is a name for a list of events, and a
_metric_ is a number that is computed from counts. When there are more events
than counters, the events are _multiplexed_: they take turns, and each count is
an estimate with an error bound.

# COMMANDS

*stat*
	Counts _COMMAND_ and its children from exec to exit. With *-a*, *-C*, *-p*
	or *-G*, counts that target while _COMMAND_ runs. With no _COMMAND_, counts
	until Ctrl-C, on every CPU by default. It takes most of the options and the
	event syntax of *perf-stat*(1).

*top*
	Shows live rates by CPU, cgroup or process. It counts for itself, or shows a
	_SESSION_ that *pmud.conf*(5) defines.
	Enter opens a cgroup to show its children and then its processes, *p*
	shows its processes at once, and Esc goes back.
	Left and Right choose the column to sort by, *r* reverses, *b* groups CPUs
	another way, Up, Down, PgUp, PgDn, Home and End scroll, and *q* quits.

*read*
	Prints the counts of a session, such as one from *pmud.conf*(5). With *-I*,
	it goes on after a restart of the daemon.

*list*
	Lists events, categories and metrics, and says why any cannot be counted.
	_PATTERN_ is a part of a name, or a glob.

*explain*
	Shows how each _NAME_ is encoded, and how the events would be grouped.

*status*
	Shows the daemon, the machine's PMUs (its sets of counters) and the
	sessions that you may see.

*doctor*
	Gives the cause and the remedy of each problem with the socket, the daemon
	or the machine. It works without a daemon.

*selftest*
	Counts a known loop for about ten seconds, and checks that the counts match
	it, repeat, scale, agree between a process, a CPU and a cgroup, and hold
	their bounds when multiplexed. It says what it could not check.

*reserve*
	Lends all hardware counters to _COMMAND_, such as *perf record*.

*call*
	Calls a JSON-RPC method with _PARAMS_, a JSON object, and prints the result.

# OPTIONS

*pmuctl* _COMMAND_ *--help* lists those that a command takes.

## What to count

*-e*, *--events*, *--event* _LIST_
	Events, categories, metrics and groups in braces, with commas between. It
	may be repeated. The default is *basic*, for *top* also *ipc*, and perf's
	default events with *-x*, *-j* or *-d*. *stat* also knows *duration_time*,
	*user_time* and *system_time*.

*-M*, *--metrics* _LIST_
	Metrics and metric groups. It is the same as *-e*.

*--metric* _NAME_=_EXPR_
	A metric of your own, such as *'cpi={cycles}/{instructions}'*. It may be
	repeated. *pmud.conf*(5) describes the expressions.

*-d*, *--detailed*
	Add the events of the level 1 data cache and the last level. Twice adds the
	instruction cache and the TLBs, and three times prefetches.

*--topdown*, *--td-level* _N_
	Count the category *topdown*, and at level 2 also *topdown-l2*. The table
	draws their shares as a tree, and says what to count next.

*-n*, *--null*
	Count no event, and only time the command.

*--all-user*, *--all-kernel*
	Add *:u* or *:k* to each event that has neither, except the clocks.

*--pinned*
	Never multiplex; fail if the events do not fit.

## Where to count

*-a*, *--all-cpus*
	Count on every CPU.

*-C*, *--cpus*, *--cpu* _CPUS_
	Count on these CPUs, such as *0-3,8* or *all*.

*-p*, *--pid* _PIDS_
	Count these processes with their threads and children, until all have
	ended. It overrides *-a* and *-C*.

*-t*, *--tid* _TIDS_
	The same for single threads and whatever they start.

*-i*, *--no-inherit*
	Leave out children, and threads that start later.

*-G*, *--cgroup* _CGROUPS_
	Count cgroups, by paths or globs below the cgroup v2 root, with commas
	between. For *stat*, a list without globs gives each event a cgroup of its
	own, as in perf. Globs, and several *-G* in a row, are for all the events.

*--for-each-cgroup* _LIST_
	Count every event in each of these cgroups, given by paths or by basic
	regular expressions.

## When to count

*-r*, *--repeat* _N_
	Show the mean of _N_ runs and its spread. With 0, show each run, for ever.

*--exact*
	Run the command once for each group of events that fit the counters, so
	that nothing is estimated.

*-D*, *--delay* _MS_
	Start counting after _MS_ milliseconds.

*--timeout* _MS_
	Stop after _MS_ milliseconds, and send the command SIGTERM.

*-I*, *--interval*, *--interval-print* _MS_
	Show the counts of every _MS_ milliseconds.

*--interval-count* _N_, *--interval-clear*, *--summary*, *--no-csv-summary*
	Stop after _N_ intervals; clear the screen before each; show the whole run
	after them; and leave out the field that marks this in *-x*.

*--pre* _SCRIPT_, *--post* _SCRIPT_, *-S*, *--sync*
	Run shell text before or after each run; call *sync*(2) before each.

## What to print

*--by* _KEY_
	Split the counts by *total*, *cpu*, *core*, *package*, *node*, *cgroup* or
	*process*. The last is for administrators, with *-a*, *-C* or *-G*.

*-A*, *--no-aggr*, *--per-core*, *--per-socket*, *--per-node*
	perf's spellings of *--by* for CPUs, cores, packages and nodes.

*--per-thread*
	Show each thread of *-t*, or each that the processes of *-p* have at the start.

*--sort* _NAME_
	Sort *top* by this event or metric, or by *key*.

*--model* _MODEL_
	Answer for another CPU, such as *sapphirerapids*, *zen4*, *neoverse-v2* or
	*generic*, instead of this machine. An unknown name gets the list of all.

*--json*, *--csv*
	Print the daemon's result, one object a line, or CSV with a heading. Both
	go to standard output.

*-x*, *--field-separator* _SEP_, *-j*, *--json-output*
	Print perf's fields with _SEP_ between them, or perf's JSON. Both go to
	standard error, and so does the table if there is a _COMMAND_.

*--metric-only*, *--table*, *--quiet*
	Print only the metrics; list the time of each run of *-r*; print no results.

*-B*, *--big-num*, *--no-big-num*
	Group the digits in a table, which is the default, or do not.

*-o*, *--output* _FILE_, *--append*, *--log-fd* _FD_
	Write the results to _FILE_, where *-* is standard output; add to that
	file; or write to a descriptor.

## For every command

*--kubelet-logs* _DIR_
	The folder that holds the kubelet's _pods/_ and _containers/_; _/var/log_ by
	default. Tables and *top* show a pod's cgroup as _NAMESPACE_/_POD_.

*--socket* _PATH_
	The daemon's socket; else *$PMUD_SOCKET*, else _/run/pmud/pmud.sock_.

*-h*, *--help*, *--version*
	Print the help or the version.

# EXIT STATUS

0 for success, 1 for a failure, and 2 for a mistake on the command line.
*doctor* gives 1 if a finding is an error, *selftest* if a check fails or no
hardware event counts, and *list* if nothing matches.

With a _COMMAND_, the status is the command's, as a shell gives it: 126 if it
cannot be executed, 127 if it is not found, and 128 plus a signal that ended it.
If the command succeeds and *pmuctl* does not, it is 1.

# EXAMPLES

```
pmuctl stat -e ipc,cache -- make
pmuctl stat -e cycles --by cpu -I 1000 --csv -o cycles.csv
pmuctl stat -x, -r 10 --exact -ddd -- ./benchmark
pmuctl top -e ipc -G 'system.slice/*.service'
```

# SEE ALSO

*pmud*(8), *pmud.conf*(5), *libpmud*(3), *perf-stat*(1)
