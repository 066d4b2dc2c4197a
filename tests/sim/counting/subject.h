/* One session whose events take turns, on any kind of target, and the truth of its last window. */
#pragma once

#include "tests/sim/counting/support.h"

#define MODEL SIM_NEOVERSE_V2
/* The session counts this many of the model's plain events. */
#define EVENTS 24

enum subject_target { ON_CPUS, ON_NATIVE_CGROUP, ON_ATTRIBUTED_CGROUP, ON_PROCESS, TARGET_COUNT };

#define WORKER 4242
/* A load that every kind of target counts. */
#define WORK(...) (&(struct sim_load){__VA_ARGS__, .cgroup = "work", .thread = WORKER})

struct subject {
    struct fixture fixture;
    struct test_session session;
    struct sim_scope scope;
};

#define SUBJECT CLEANUP(subject_free) struct subject

struct subject open_subject(enum subject_target target, uint64_t seed);
void subject_free(struct subject *subject);

/* NULL leaves the CPU idle. */
void run_for(const struct subject *subject, const struct sim_load *load, uint64_t ms);
void begin_window(struct subject *subject);
json_t *read_window(const struct subject *subject);
/* Since the window began, or else since the session opened. */
double truth_of(const struct subject *subject, unsigned event);

/* Checks the bound. Returns whether the event has a value that covers the whole span. */
bool assert_honest(const json_t *reading, unsigned event, double truth);
