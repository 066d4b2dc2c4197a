#include "tests/guest/guest.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_FILLER 0x40
#define LAST_FILLER 0x7f

void guest_start(struct guest *guest)
{
    *guest = (struct guest){0};
    e2e_daemon_start(&guest->daemon, NULL);
    e2e_connect(&guest->client, &guest->daemon);
    ck_assert_int_eq(setenv("PMUD_SOCKET", guest->daemon.socket, true), 0);

    json_auto_t *info = e2e_call(&guest->client, "daemon.info", "{}");
    size_t index;
    json_t *pmu;

    json_array_foreach (E2E_GET(info, "pmus"), index, pmu)
        if (strcmp(E2E_TEXT(pmu, "kind"), "core") == 0)
            guest->counters = (unsigned)E2E_INTEGER(pmu, "general");
}

void guest_stop(struct guest *guest)
{
    e2e_disconnect(&guest->client);
    e2e_daemon_stop(&guest->daemon);
}

uint64_t guest_next_filler(struct guest *guest)
{
    ck_assert_uint_le(FIRST_FILLER + guest->fillers_used, LAST_FILLER);
    return FIRST_FILLER + guest->fillers_used++;
}

/* The instructions come at `place`, unless that is past the end. */
static struct e2e_session open_among_fillers(struct guest *guest, unsigned place, unsigned width,
                                             const char *more)
{
    CLEANUP(buffer_free) struct buffer events = {0};

    for (unsigned i = 0; i < width; i++) {
        buffer_append_text(&events, i ? "," : "");
        if (i == place)
            buffer_append_text(&events, "'" INSTRUCTIONS "'");
        else
            buffer_printf(&events, "'r%" PRIx64 "'", guest_next_filler(guest));
    }
    return e2e_open(&guest->client, "{'events':[%s]%s}", events.data, more);
}

struct e2e_session guest_open_instructions_at(struct guest *guest, unsigned place, unsigned width,
                                              const char *more)
{
    ck_assert_uint_lt(place, width);
    return open_among_fillers(guest, place, width, more);
}

struct e2e_session guest_open_instructions(struct guest *guest, unsigned width, const char *more)
{
    return guest_open_instructions_at(guest, 0, width, more);
}

struct e2e_session guest_open_fillers(struct guest *guest, unsigned groups)
{
    return guest_open_fillers_for(guest, groups, "");
}

struct e2e_session guest_open_fillers_for(struct guest *guest, unsigned groups, const char *more)
{
    return open_among_fillers(guest, UINT_MAX, groups * guest->counters, more);
}

int guest_pin_instructions(void)
{
    struct perf_event_attr attr = {
        .config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = true, .pinned = true};

    return e2e_event_open(attr, 0);
}

json_t *guest_read(struct guest *guest, const struct e2e_session *session)
{
    return e2e_call(&guest->client, "session.read", "{'session':'%s'}", session->id);
}

json_t *guest_read_window(struct guest *guest, const struct e2e_session *session)
{
    return e2e_call(&guest->client, "session.read", "{'session':'%s','since':'last'}", session->id);
}

void guest_await_status(struct guest *guest, const struct e2e_session *session, const char *status)
{
    for (uint64_t end_ms = e2e_now_ms() + E2E_PATIENCE_MS;;) {
        spin(SECOND_OF_WORK / 2);

        json_auto_t *window = guest_read_window(guest, session);

        if (strcmp(E2E_TEXT(window, "counters", INSTRUCTIONS, "status"), status) == 0)
            return;
        if (e2e_now_ms() > end_ms)
            assert_status(window, INSTRUCTIONS, status);
    }
}

void guest_assert_window(struct guest *guest, const struct e2e_session *session, const char *status,
                         double tolerance)
{
    json_decref(guest_read_window(guest, session));

    uint64_t truth = spin(WORK);
    json_auto_t *window = guest_read_window(guest, session);

    assert_instructions(window, truth, status, tolerance);
}

void assert_near(const char *what, json_int_t value, uint64_t truth, double tolerance)
{
    double error = (double)value / (double)truth - 1;

    printf("%s: %s %+.2f%%\n", tcase_name(), what, error * 100);
    fflush(stdout);
    ck_assert_msg(fabs(error) <= tolerance, "%s: %lld is not within %g%% of %" PRIu64, what, value,
                  tolerance * 100, truth);
}

void assert_status(json_t *reading, const char *event, const char *status)
{
    json_t *counter = E2E_GET(reading, "counters", event);

    if (strcmp(E2E_TEXT(counter, "status"), status) != 0)
        ck_abort_msg("%s is not %s: %s", event, status, json_dumps(counter, 0));
}

void assert_unsupported(json_t *reading, const char *event)
{
    assert_status(reading, event, "unsupported");
    ck_assert(json_is_null(E2E_GET(reading, "counters", event, "value")));
    ck_assert_uint_gt(json_string_length(E2E_GET(reading, "counters", event, "reason")), 0);
}

void assert_instructions(json_t *reading, uint64_t truth, const char *status, double tolerance)
{
    assert_status(reading, INSTRUCTIONS, status);
    assert_near(status, E2E_INTEGER(reading, "counters", INSTRUCTIONS, "value"), truth, tolerance);
}

static char *finish(struct e2e_process *process)
{
    int status = e2e_wait(process);
    char *output = strdup(process->out);

    ck_assert_msg(status == 0, "status %d: %.1500s%.1500s", status, process->out, process->err);
    e2e_process_free(process);
    return output;
}

uint64_t finish_workload(struct e2e_process *process)
{
    char *output = finish(process);
    uint64_t instructions = strtoull(output, NULL, 10);

    free(output);
    return instructions;
}

char *output_of(const char *const *argv)
{
    struct e2e_process process;

    e2e_spawn(&process, argv, NULL, NULL);
    return finish(&process);
}

void set_cpu_online(unsigned cpu, bool online)
{
    char path[64];

    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
    e2e_write_file(path, online ? "1" : "0");
}
