#include "tests/e2e/perf/lines.h"

/* The start of a program takes a few more or fewer faults, as its addresses fall. */
#define FAULTS(script)                                                                             \
    {                                                                                              \
        script, "faults", 40, SAME_FIELDS                                                          \
    }
#define FIELDS(script)                                                                             \
    {                                                                                              \
        script, NULL, 0, SAME_FIELDS                                                               \
    }
#define STREAMS(script)                                                                            \
    {                                                                                              \
        script, NULL, 0, SAME_STREAMS                                                              \
    }
#define REFUSED(script)                                                                            \
    {                                                                                              \
        script, NULL, 0, BOTH_REFUSE                                                               \
    }
#define INSTRUCTIONS(script)                                                                       \
    {                                                                                              \
        script, "instructions:u", 0, SAME_FIELDS                                                   \
    }
#define LINES(array)                                                                               \
    {                                                                                              \
        array, (int)ARRAY_LENGTH(array)                                                            \
    }

/* perf announces some options on standard error, so these keep only the results. */
#define RESULTS_ONLY(line) "$STAT --log-fd 3 " line " 3>&1 2>/dev/null"

static const struct command_line software[] = {
    FAULTS("$STAT -x, -e faults $TOUCH"),
    FAULTS("$STAT -j -e faults -- $TOUCH"),
    FAULTS("$STAT -x ';' -e task-clock,faults,cs -e migrations -- $TOUCH"),
    FAULTS("$STAT -x '\\t' -e cpu-clock,faults $TOUCH"),
    FAULTS("$STAT --field-separator=, --event=faults,cs,faults $TOUCH"),
    FAULTS("$STAT --json-output --event task-clock,faults $TOUCH"),
    FAULTS("$STAT -x, -e faults,duration_time $TOUCH"),
    FAULTS("$STAT -j -e duration_time,faults,task-clock $TOUCH"),
    FAULTS("$STAT -x, -r 3 -e task-clock,faults $TOUCH"),
    FAULTS("$STAT -j --repeat=2 -e faults,duration_time $TOUCH"),
    FAULTS("$STAT -x, -e faults sh -c \"$TOUCH; $TOUCH; true\""),
    FAULTS("$STAT -x, -i -e faults sh -c \"$TOUCH; $TOUCH; true\""),
    FAULTS("$STAT -x, --no-inherit -e faults $TOUCH"),
    FAULTS("$STAT -x, --all-user -e faults,task-clock $TOUCH"),
    FAULTS("$STAT -x, --all-kernel -e faults $TOUCH"),
    FAULTS("$STAT -x, -e '{faults,cs},task-clock' $TOUCH"),
    FAULTS("$STAT -x, -e '{faults,minor-faults}:u' $TOUCH"),
    FAULTS("$STAT -x, -e 'mine{faults,cs}:W' $TOUCH"),
    {"$STAT -x, -e faults:u,faults:k $TOUCH", "faults:k", 40, SAME_FIELDS},
    {"$STAT -x, -e faults:p,faults:D,faults:HG,faults:ukh $TOUCH", "faults:D", 40, SAME_FIELDS},
    {"$STAT -x, -e faults/name=mine/,faults/period=1000/ $TOUCH", "mine", 40, SAME_FIELDS},
    {"$STAT -j -e \"faults/period=7,name='a,b'/u\" $TOUCH", "a,b", 40, SAME_FIELDS},
    FAULTS("$STAT -x, -e faults -p $P sh ask p t"),
    FAULTS("$STAT -x, -e faults -p $P,$Q sh ask p t q"),
    FAULTS("$STAT -x, -e faults -t $T sh ask p t q"),
    FAULTS("$STAT -j -e faults --tid $P,$Q sh ask p t q"),
    FAULTS("$STAT -x, -e faults -p $Q sh ask p"),
    FAULTS("$STAT -x, -e faults --per-thread -p $P sh ask p t 2>&1 | sort"),
    FAULTS("$STAT -j -e faults,cs --per-thread -t $T,$Q sh ask t q 2>&1 | sort -t'\"' -k4,4 -k16"),
    FAULTS(RESULTS_ONLY("-x, -e faults -a -p $P sh ask t")),
    FIELDS(RESULTS_ONLY("-x, -e faults -D 1000 true")),
    FAULTS("$STAT -x, -e faults -o out $TOUCH && cat out"),
    FAULTS("echo old >out; $STAT -x, -e faults --output=out $TOUCH && cat out"),
    FAULTS("echo old >out; $STAT -x, -e faults -o out --append $TOUCH && cat out"),
    FAULTS("echo old >out; $STAT -x, -e faults --log-fd 3 --append $TOUCH 3>>out && cat out"),
    FAULTS("$STAT -x, -e faults --log-fd 1 $TOUCH"),
    FAULTS("$STAT -x, -e faults --pre 'echo pre' --post 'echo post' -S -r 2 $TOUCH"),
    FIELDS("$STAT -x, -e faults sh -c 'echo out; echo err >&2; exit 3'"),
    FIELDS("$STAT -x, -r 3 -e faults sh -c 'echo again; exit 7'"),
    FIELDS("$STAT -x, -n true"),
    FIELDS("$STAT --quiet -e faults echo alone"),
    FIELDS(RESULTS_ONLY("-x, -e faults --timeout 500 sleep 600")),
    STREAMS("seq 1000 | $STAT -e faults gzip | gunzip | tail -n 1"),
    STREAMS("$STAT -B -d -v echo out"),
    STREAMS("$STAT --no-big-num -r 2 --table -e faults false"),
    STREAMS("$STAT --null -r 2 -- echo out"),
    REFUSED("$STAT -e no-such-event echo ran"),
    REFUSED("$STAT --no-such-option echo ran"),
    REFUSED("$STAT -e faults no-such-program"),
    REFUSED("$STAT -A -e faults echo ran"),
    REFUSED("$STAT --per-thread -e faults echo ran"),
    REFUSED("$STAT -e faults -o out --log-fd 1 echo ran"),
    REFUSED("$STAT -e faults --timeout 1000 -I 100 echo ran"),
    REFUSED("$STAT -e faults --interval-count 2 echo ran"),
    REFUSED("$STAT -e faults -p 2147483647 echo ran"),
};

static const struct command_line cpus[] = {
    FIELDS("$STAT -x, -a -e cpu-clock,cs true"),
    FIELDS("$STAT -x, -C 0 -e cs true"),
    FIELDS("$STAT -x, -a -A -e cpu-clock,cs,duration_time true"),
    FIELDS("$STAT -j --all-cpus --no-aggr -e cs,faults true"),
    FIELDS("$STAT -x, -a --per-core -e cs,faults true"),
    FIELDS("$STAT -j -a --per-core -e cs true"),
    FIELDS("$STAT -x, -a --per-socket -e cs,faults true"),
    FIELDS("$STAT -j --cpu 0 --per-socket -e cs true"),
    FIELDS("$STAT -x, -a --per-node -e cs true"),
    FIELDS("$STAT -j -a --per-node -e cs -r 2 true"),
    FIELDS("$STAT -x, -a -e cs,faults -I 100 --interval-count 2"),
    FIELDS("$STAT -j -A -e cs --interval-print 100 --interval-count 2"),
    FIELDS("$STAT -x, -a -e cs -I 100 --interval-count 1 --summary"),
    FIELDS("$STAT -x, -a -e cs -I 100 --interval-count 1 --summary --no-csv-summary"),
    FIELDS("$STAT -x, -a -e cs --time 100"),
};

static const struct command_line cgroups[] = {
    FAULTS("$STAT -x, -a -e faults -G $G/a sh in a"),
    FAULTS("$STAT -x, -a -e cs,faults -G $G/a sh -c 'sh in a; sh in b'"),
    FAULTS("$STAT -x, -a -e cs,faults -G $G/a,$G/b sh -c 'sh in a; sh in b; sh in b'"),
    FAULTS("$STAT -j -a -e faults,faults -G $G/a,$G/b sh -c 'sh in a; sh in b; sh in b'"),
    FAULTS("$STAT -x, -a -e faults,cs,faults -G $G/a,,$G sh -c 'sh in a; sh in b'"),
    FAULTS("$STAT -x, -a -e faults -G $G/a -e faults -G $G/b sh in b"),
    FAULTS("$STAT -x, -e faults -G $G/a -a -e cs sh in a"),
    FAULTS("$STAT -x, -a -e faults,cs --for-each-cgroup $G/b,$G/a sh -c 'sh in a; sh in b'"),
    FAULTS("$STAT -j -a -e faults --for-each-cgroup $G/a,$G sh -c 'sh in a; sh in b'"),
    FAULTS("$STAT -x, -a -e faults --for-each-cgroup \"^$G/.*\" sh in a 2>&1 | sort -t, -k4,4"),
    FAULTS("$STAT -x, -C 0 -A -e faults --for-each-cgroup $G/a,$G/b taskset -c 0 sh in a"),
    REFUSED("$STAT -a -e faults -G $G/a,$G/b echo ran"),
    REFUSED("$STAT -a -e faults -G $G/none echo ran"),
    REFUSED("$STAT -a -e faults -G $G/a --for-each-cgroup $G/b echo ran"),
};

static const struct command_line without_pmu[] = {
    FIELDS("$STAT -x, true"),
    FIELDS("$STAT -j true"),
    FIELDS("$STAT -x, -d true"),
    FIELDS("$STAT -x, -d -d -e cs true"),
    FIELDS("$STAT -x, -ddd -r 2 true"),
    FIELDS("$STAT -x, -e cycles,instructions:u echo ran"),
    FIELDS("$STAT -x, -a -A -e cycles,cs true"),
    STREAMS("$STAT -e cycles echo ran"),
};

static const struct command_line hardware[] = {
    INSTRUCTIONS("$STAT -x, -e instructions:u workload 1000000"),
    INSTRUCTIONS("$STAT -j -e cycles:u,instructions:u workload 1000000"),
    INSTRUCTIONS("$STAT -x, -e '{cycles:u,instructions:u},task-clock' workload 1000000"),
    INSTRUCTIONS("$STAT -x, -r 3 -e instructions:u,cycles,task-clock workload 1000000"),
    /* A shell's own instructions do not repeat to the last few, unlike the loop's. */
    {"$STAT -x, -e instructions:u sh -c 'workload 1000000; workload 2000000; true'",
     "instructions:u", 1000, SAME_FIELDS},
    {"$STAT -x, -i -e instructions:u sh -c 'workload 1000000; true'", "instructions:u", 1000,
     SAME_FIELDS},
    {"$STAT -x, -e '{instructions,cycles}:u' workload 1000000", "instructions", 0, SAME_FIELDS},
    {"$STAT -x, --all-user -e instructions,cycles workload 1000", "instructions", 0, SAME_FIELDS},
    {"$STAT -x, -e instructions:uD,cycles:p workload 1000", "instructions:uD", 0, SAME_FIELDS},
    {"$STAT -x, -e r08:uH workload 1000000", "r08:uH", 0, SAME_FIELDS},
    {"$STAT -x, -e armv8_pmuv3/event=0x8,period=1000,name=work/u workload 1000000", "work", 0,
     SAME_FIELDS},
    {"$STAT -x, -e /armv8_pmuv3/inst_retired,name=work/u --log-fd 3 workload 1000 3>&2 >/dev/null",
     "work", 0, SAME_FIELDS},
    FIELDS("$STAT -x, -a -A -e cycles,instructions workload 1000"),
    FIELDS("$STAT -j -a --per-core -e cycles,instructions,cpu-clock workload 1000"),
};

const struct command_lines software_lines = LINES(software);
const struct command_lines cpu_lines = LINES(cpus);
const struct command_lines cgroup_lines = LINES(cgroups);
const struct command_lines lines_without_pmu = LINES(without_pmu);
const struct command_lines hardware_lines = LINES(hardware);
