/* Short ways to drive the daemon on the simulator and to look into its readings. */
#pragma once

#include "tests/sim/harness/harness.h"

/* Every kernel call takes this long, so that changing a group is not instantaneous. */
#define CALL_COST_NS (2 * NS_PER_US)

struct stage {
    struct harness *harness;
    struct kernel *sim;
    struct harness_client *client;
};

struct stage stage_new(struct sim_machine machine);
void stage_free(struct stage *stage);
void stage_wait_ms(const struct stage *stage, uint64_t milliseconds);

struct ticket {
    char id[64];
    /* The virtual time when the reply came. */
    uint64_t opened_at;
};

/* `params` are the inside of a JSON object, as a printf format in which ' stands for ". */
PRINTF_LIKE(2, 3) struct ticket stage_open(const struct stage *stage, const char *params, ...);
void stage_close(const struct stage *stage, const struct ticket *ticket);
/* `more` is further parameters, each after a comma. The caller owns the reading. */
json_t *stage_read(const struct stage *stage, const struct ticket *ticket, const char *more);

#define SINCE_LAST ",'since':'last'"

struct figure {
    const char *status;
    /* NaN where the reading has null or nothing. */
    double value, raw, error, enabled_s, running_s;
};

/* A counter or a metric. The status lasts as long as the reading. */
struct figure figure_of(const json_t *reading, const char *name);
/* The value under a key, which is JSON text. NaN if there is no such key. */
double value_under(const json_t *reading, const char *name, const char *key);

/* Raw events that each take one general counter and count at rates of their own. */
#define PLAIN_EVENTS_MAX 64

struct plain_event {
    char name[16];
    struct event_code code;
};

struct plain_event plain_event(enum sim_model model, unsigned index);

struct plain_list {
    char text[PLAIN_EVENTS_MAX * 16];
};

/* 'a','b',... */
struct plain_list plain_list(enum sim_model model, unsigned first, unsigned count);
unsigned general_counters(enum sim_model model);

struct event_code hardware_code(uint64_t config);
struct event_code software_code(uint64_t config);
/* What happened in the scope since the session opened. */
double truth_since(const struct stage *stage, const struct ticket *ticket, struct event_code code,
                   struct sim_scope scope);
