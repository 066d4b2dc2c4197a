/*
 * One run of a scene under one fault, and the rules that the daemon is held to in it: a request
 * gets the answer of an undisturbed run, or an error that blames the daemon; no count is wrong;
 * once the fault has passed everything counts exactly again; and nothing leaks.
 */
#pragma once

#include <linux/perf_event.h>

#include "tests/sim/harness/harness.h"
#include "tests/sim/service/faults.h"

struct run {
    struct fault fault;
    struct kernel *sim;
    /* NULL if the daemon did not start. */
    struct harness *harness;
    struct harness_client *client;
    /* The undisturbed run's answers, by request. That run writes them. */
    json_t *answers;
    /* How many calls of the fault's kind the scene made. */
    uint64_t calls;
    /* The first rule that was broken, or "". */
    char complaint[1024];
};

/* A session, and the event of it whose count is checked. */
struct probe {
    const char *event;
    struct event_code code;
    struct sim_scope scope;
    /* "" if it did not open. */
    char session[64];
    /* It began to count between these times. */
    uint64_t asked, opened;
    json_int_t highest;
};

struct scene {
    const char *name;
    enum sim_model model;
    /* The fault covers the daemon's start too. */
    bool from_the_start;
    /* Runs under the fault. */
    void (*play)(struct run *run);
    /* Runs once it has passed. May be NULL. */
    void (*afterwards)(struct run *run);
};

extern const struct scene scenes[];
extern const size_t scene_count;

/* Its standing session `always` counts page faults and cycles on every CPU. */
extern const char run_config[];
#define PAGE_FAULTS ((struct event_code){PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS})
#define CYCLES ((struct event_code){PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES})

/* run.c */
void run_scene(struct run *run, const struct scene *scene);
PRINTF_LIKE(2, 3) void complain(struct run *run, const char *format, ...);

/* requests.c; parameters are JSON in which ' stands for ". */
/* Returns the result, or NULL after a clean failure. */
json_t *ask(struct run *run, const char *method, const char *params);
/* Also holds the answer, which may be a refusal, to the undisturbed run's. */
void ask_same(struct run *run, const char *method, const char *params);
void open_probe(struct run *run, struct probe *probe, const char *params);
/* Calls a method on the probe's session, if it opened. `more` is "" or ",'name':value". */
json_t *ask_probe(struct run *run, const struct probe *probe, const char *method, const char *more);
/* Reads it, and holds the count to the truth. Returns whether that was exact. */
bool read_probe(struct run *run, struct probe *probe, const char *more);
void close_probe(struct run *run, struct probe *probe);
