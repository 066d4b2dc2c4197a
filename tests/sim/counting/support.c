#include "tests/sim/counting/support.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/kernel/driver.h"

struct fixture fixture_new(struct sim_machine machine)
{
    struct harness *harness = harness_new(&machine, NULL);

    sim_set_call_cost(harness_sim(harness), CALL_COST_NS);
    return (struct fixture){harness, harness_sim(harness), harness_connect(harness)};
}

void fixture_free(struct fixture *fixture)
{
    harness_free(fixture->harness);
}

void fixture_wait_ms(const struct fixture *fixture, uint64_t milliseconds)
{
    harness_advance(fixture->harness, milliseconds * NS_PER_MS);
}

struct test_session fixture_open(const struct fixture *fixture, const char *params, ...)
{
    CLEANUP(free_pointer) char *text = NULL;
    struct test_session session;
    va_list arguments;

    va_start(arguments, params);
    if (vasprintf(&text, params, arguments) < 0)
        abort();
    va_end(arguments);

    json_auto_t *result = harness_call(fixture->client, "session.open", "{%s}", text);

    snprintf(session.id, sizeof(session.id), "%s",
             json_string_value(json_object_get(result, "session")));
    session.opened_at = kernel_now(fixture->sim);
    return session;
}

void fixture_close(const struct fixture *fixture, const struct test_session *session)
{
    json_decref(harness_call(fixture->client, "session.close", "{'session':'%s'}", session->id));
}

json_t *fixture_read(const struct fixture *fixture, const struct test_session *session,
                     const char *more)
{
    return harness_call(fixture->client, "session.read", "{'session':'%s'%s}", session->id, more);
}

static double number(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static const json_t *line_of(const json_t *reading, const char *name)
{
    const json_t *line = json_object_get(json_object_get(reading, "counters"), name);

    line = line ? line : json_object_get(json_object_get(reading, "metrics"), name);
    if (!line) {
        fprintf(stderr, "the reading has no \"%s\"\n", name);
        abort();
    }
    return line;
}

struct series series_of(const json_t *reading, const char *name)
{
    const json_t *line = line_of(reading, name);

    return (struct series){
        .status = json_string_value(json_object_get(line, "status")),
        .value = number(json_object_get(line, "value")),
        .raw = number(json_object_get(line, "raw")),
        .error = number(json_object_get(line, "error")),
        .enabled_s = number(json_object_get(line, "enabled_s")),
        .running_s = number(json_object_get(line, "running_s")),
    };
}

double value_under(const json_t *reading, const char *name, const char *key)
{
    json_auto_t *wanted = json_loads(key, JSON_DECODE_ANY, NULL);
    const json_t *keys = json_object_get(reading, "keys");

    for (size_t i = 0; i < json_array_size(keys); i++)
        if (json_equal(json_array_get(keys, i), wanted))
            return number(json_array_get(json_object_get(line_of(reading, name), "values"), i));
    return NAN;
}

static uint64_t plain_config(enum sim_model model, unsigned index)
{
    /* Arm's common events, less software increments, instructions and cycles. */
    uint64_t arm = 1 + index + (index >= 7) + (index >= 15);

    switch (model) {
    case SIM_ARM64_FULL:
    case SIM_CORTEX_A7:
        return arm;
    case SIM_ARM64:
    case SIM_CORTEX_A5:
    case SIM_CORTEX_A8:
    case SIM_CORTEX_A9:
    case SIM_CORTEX_A15:
    case SIM_CORTEX_A17:
    case SIM_BIG_LITTLE:
    case SIM_NEOVERSE_V2:
        return 0x40 + index;
    case SIM_INTEL_HYBRID:
    case SIM_SAPPHIRE_RAPIDS:
    case SIM_SAPPHIRE_RAPIDS_VM:
        return (uint64_t)(1 + index) << 8 | 0xb1;
    case SIM_MIPS74K:
        return (0xd + index / 2) | (index % 2 ? 0x80 : 0);
    case SIM_XTENSA:
        return (uint64_t)(1 + index % 15) << 16 | (0xa + index / 15) << 8 | 0xf0;
    default:
        return (uint64_t)(1 + index) << 8 | 0x24;
    }
}

struct plain_event plain_event(enum sim_model model, unsigned index)
{
    struct plain_event event = {
        .code = {.type = PERF_TYPE_RAW, .config = plain_config(model, index)}};

    snprintf(event.name, sizeof(event.name), "r%x", (unsigned)event.code.config);
    return event;
}

struct plain_list plain_list(enum sim_model model, unsigned first, unsigned count)
{
    struct plain_list list = {""};

    for (unsigned i = 0; i < count; i++) {
        size_t length = strlen(list.text);

        snprintf(list.text + length, sizeof(list.text) - length, "%s'%s'", i ? "," : "",
                 plain_event(model, first + i).name);
    }
    return list;
}

unsigned general_counters(enum sim_model model)
{
    const struct driver *core = sim_find_model(model)->cores[0];

    return core ? core->general_counters : 0;
}

struct event_code hardware_code(uint64_t config)
{
    return (struct event_code){.type = PERF_TYPE_HARDWARE, .config = config};
}

struct event_code software_code(uint64_t config)
{
    return (struct event_code){.type = PERF_TYPE_SOFTWARE, .config = config};
}

double truth_since(const struct fixture *fixture, const struct test_session *session,
                   struct event_code code, struct sim_scope scope)
{
    scope.from = session->opened_at;
    return sim_truth(fixture->sim, code, scope);
}
