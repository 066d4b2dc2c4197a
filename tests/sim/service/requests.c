/* Requests that may fail, and the judging of their answers. */
#include <stdio.h>

#include "proto/protocol.h"
#include "tests/sim/service/run.h"

static void complain_of(struct run *run, const char *what, const char *why, const json_t *json)
{
    CLEANUP(free_pointer) char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);

    complain(run, "%s %s: %s", what, why, text ? text : "nothing");
}

static bool is_clean_failure(const struct run *run, const json_t *reply)
{
    const json_t *error = json_object_get(reply, "error");

    return run->fault.nth && json_string_length(json_object_get(error, "message")) > 0 &&
           json_integer_value(json_object_get(error, "code")) == PROTO_INTERNAL_ERROR;
}

/* Returns the whole reply, or NULL after a clean failure: such an error, or a closed connection. */
static json_t *exchange(struct run *run, const char *method, const char *params)
{
    harness_send(run->client, method, "%s", params);

    json_auto_t *reply = harness_receive(run->client);

    if (!reply && !(run->fault.nth && harness_was_dropped(run->client)))
        complain(run, "%s %s was not answered", method, params);
    return is_clean_failure(run, reply) ? NULL : json_incref(reply);
}

json_t *ask(struct run *run, const char *method, const char *params)
{
    json_auto_t *reply = exchange(run, method, params);

    if (reply && !json_object_get(reply, "result"))
        complain_of(run, method, "was refused", reply);
    return json_incref(json_object_get(reply, "result"));
}

static void compare(struct run *run, const char *method, const char *params, json_t *answer)
{
    CLEANUP(buffer_free) struct buffer request = {0};

    buffer_printf(&request, "%s %s", method, params);
    if (!json_object_get(run->answers, request.data))
        json_object_set(run->answers, request.data, answer);
    else if (!json_equal(json_object_get(run->answers, request.data), answer))
        complain_of(run, request.data, "changed its answer", answer);
}

void ask_same(struct run *run, const char *method, const char *params)
{
    json_auto_t *reply = exchange(run, method, params);

    if (!reply)
        return;
    json_object_del(reply, "id");
    compare(run, method, params, reply);
}

void open_probe(struct run *run, struct probe *probe, const char *params)
{
    probe->asked = kernel_now(run->sim);

    json_auto_t *result = ask(run, "session.open", params);

    probe->opened = kernel_now(run->sim);
    if (!result)
        return;
    snprintf(probe->session, sizeof(probe->session), "%s",
             json_string_value(json_object_get(result, "session")));
    compare(run, "session.open", params, json_object_get(result, "unsupported"));
}

json_t *ask_probe(struct run *run, const struct probe *probe, const char *method, const char *more)
{
    char params[256];

    snprintf(params, sizeof(params), "{'session':'%s'%s}", probe->session, more);
    return *probe->session ? ask(run, method, params) : NULL;
}

static double truth_between(struct run *run, const struct probe *probe, uint64_t from, uint64_t to)
{
    struct sim_scope scope = probe->scope;

    scope.from = from;
    scope.to = to;
    return sim_truth(run->sim, probe->code, scope);
}

/* The loads are steady, so even a short estimate is far closer than this. */
#define ESTIMATE_TOLERANCE 0.25

static bool is_honest(const char *status, double value, double least, double most)
{
    if (strcmp(status, "exact") == 0)
        return value >= least && value <= most;
    if (strcmp(status, "estimated") == 0 && value < least * (1 - ESTIMATE_TOLERANCE))
        return false;
    return strcmp(status, "unsupported") != 0 && value <= most * (1 + ESTIMATE_TOLERANCE);
}

bool read_probe(struct run *run, struct probe *probe, const char *more)
{
    uint64_t asked = kernel_now(run->sim);
    json_auto_t *reading = ask_probe(run, probe, "session.read", more);
    const json_t *counter = json_object_get(json_object_get(reading, "counters"), probe->event);
    const char *status = json_string_value(json_object_get(counter, "status"));
    json_int_t value = json_integer_value(json_object_get(counter, "value"));
    double least = truth_between(run, probe, probe->opened, asked);
    double most = truth_between(run, probe, probe->asked, kernel_now(run->sim));
    char why[96];

    if (!reading)
        return false;
    snprintf(why, sizeof(why), "is not %.0f to %.0f, or fell below %lld", least, most,
             probe->highest);
    if (!status || value < probe->highest || !is_honest(status, (double)value, least, most))
        complain_of(run, probe->event, why, counter);
    probe->highest = value;
    return status && strcmp(status, "exact") == 0;
}

void close_probe(struct run *run, struct probe *probe)
{
    json_decref(ask_probe(run, probe, "session.close", ""));
}
