/* Decides what the self-test's measurements prove. It does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define REPEATS 3
#define WINDOWS 5
/* How much longer the long run is than the others. */
#define LONG_RUN_FACTOR 4

/* One count of one run of the known work. */
struct measurement {
    /* Why it cannot be judged. Empty if it can. */
    char missing[400];
    /* The size of the work, in instructions of the loop. */
    double work;
    double value;
    /* The 95% bound of an estimate, or 0 for an exact count. */
    double bound;
    /* The most that other programs can have added to it, as a fraction. */
    double foreign;
};

enum measured_target { MEASURED_PROCESS, MEASURED_CPU, MEASURED_CGROUP, MEASURED_TARGET_COUNT };

struct measurements {
    /* The loop's count of instructions is known on this architecture. */
    bool work_is_known;
    /* Otherwise the kernel's instructions are in the counts, as on a CPU that has no :u. */
    bool user_only;
    struct measurement cycles;
    /* The rest count instructions. These are exact counts of the process. */
    struct measurement repeats[REPEATS];
    struct measurement long_run;
    struct measurement cpu;
    struct measurement cgroup;
    /* With more events than counters. */
    struct measurement estimates[MEASURED_TARGET_COUNT][WINDOWS];
};

enum check_outcome { CHECK_PASSED, CHECK_FAILED, CHECK_SKIPPED };

struct check {
    /* A stable word for programs. */
    const char *id;
    enum check_outcome outcome;
    char summary[600];
};

#define CHECK_COUNT (6 + MEASURED_TARGET_COUNT)

/* Returns false if any check failed. */
bool judge(const struct measurements *measured, struct check checks[CHECK_COUNT]);
