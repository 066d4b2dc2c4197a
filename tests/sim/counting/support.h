/* Short ways to drive the daemon on the simulator and to look into its readings. */
#pragma once

#include "tests/sim/harness/harness.h"

/* Every kernel call takes this long, so that changing a group is not instantaneous. */
#define CALL_COST_NS (2 * NS_PER_US)

struct fixture {
    struct harness *harness;
    struct kernel *sim;
    struct harness_client *client;
};

struct fixture fixture_new(struct sim_machine machine);
void fixture_free(struct fixture *fixture);
void fixture_wait_ms(const struct fixture *fixture, uint64_t milliseconds);

struct test_session {
    char id[64];
    /* The virtual time when the reply came. */
    uint64_t opened_at;
};

/* `params` are the inside of a JSON object, as a printf format in which ' stands for ". */
PRINTF_LIKE(2, 3)
struct test_session fixture_open(const struct fixture *fixture, const char *params, ...);
void fixture_close(const struct fixture *fixture, const struct test_session *session);
/* `more` is further parameters, each after a comma. The caller owns the reading. */
json_t *fixture_read(const struct fixture *fixture, const struct test_session *session,
                     const char *more);

#define SINCE_LAST ",'since':'last'"

struct series {
    const char *status;
    /* NaN where the reading has null or nothing. */
    double value, raw, error, enabled_s, running_s;
};

/* A counter or a metric. The status lasts as long as the reading. */
struct series series_of(const json_t *reading, const char *name);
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
double truth_since(const struct fixture *fixture, const struct test_session *session,
                   struct event_code code, struct sim_scope scope);
