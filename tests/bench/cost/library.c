/*
 * Repeats one use of libpmud, and looks at every value of each reading as an agent would.
 * Usage: bench-library SOCKET open|read|subscribe COUNT EVENTS BY [cgroup GLOB | pid PID]
 */
#include <err.h>
#include <pmud.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INTERVAL_MS 50

static struct pmud_error error;

static void require(bool succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "%s", error.message);
}

static void consume(struct pmud_reading *reading)
{
    require(reading);
    if (!pmud_reading_counter_count(reading))
        errx(EXIT_FAILURE, "a reading has no counters");
    for (size_t i = 0; i < pmud_reading_counter_count(reading); i++) {
        const struct pmud_series *series = pmud_reading_counter(reading, i);

        for (size_t key = 0; key < pmud_reading_key_count(reading); key++)
            if (pmud_series_value(series, key) < 0)
                errx(EXIT_FAILURE, "a count is negative");
    }
    pmud_reading_free(reading);
}

static char *open_session(struct pmud *pmud, const struct pmud_spec *spec)
{
    char *session = pmud_open(pmud, spec, &error);

    require(session);
    return session;
}

static void close_session(struct pmud *pmud, char *session)
{
    require(pmud_close(pmud, session, &error));
    free(session);
}

int main(int argc, char **argv)
{
    enum pmud_by by;

    if ((argc != 6 && argc != 8) || !pmud_by_parse(argv[5], &by))
        errx(EXIT_FAILURE, "usage: bench-library SOCKET open|read|subscribe COUNT EVENTS BY "
                           "[cgroup GLOB | pid PID]");

    struct pmud *pmud = pmud_connect(argv[1], PMUD_DEFAULT_TIMEOUT_MS, &error);
    struct pmud_spec *spec = pmud_spec_new();
    const char *use = argv[2];

    require(pmud);
    pmud_spec_add_events(spec, argv[4]);
    pmud_spec_set_processes(spec, by == PMUD_BY_PROCESS);
    if (argc == 8 && !strcmp(argv[6], "cgroup"))
        pmud_spec_add_cgroup(spec, argv[7]);
    else if (argc == 8)
        pmud_spec_add_pid(spec, (pid_t)strtol(argv[7], NULL, 10));

    char *session = open_session(pmud, spec);

    if (!strcmp(use, "subscribe"))
        require(pmud_subscribe(pmud, session, INTERVAL_MS, by, &error));
    for (unsigned long left = strtoul(argv[3], NULL, 10); left; left--) {
        if (!strcmp(use, "subscribe")) {
            consume(pmud_next_sample(pmud, PMUD_DEFAULT_TIMEOUT_MS, &error));
        } else if (!strcmp(use, "read")) {
            /* As often at any size, since a read costs more the more has run before it. */
            usleep(INTERVAL_MS * 1000);
            consume(pmud_read(pmud, &(struct pmud_query){.session = session, .by = by}, &error));
        } else {
            close_session(pmud, session);
            session = open_session(pmud, spec);
        }
    }
    close_session(pmud, session);
    pmud_spec_free(spec);
    pmud_disconnect(pmud);
    return EXIT_SUCCESS;
}
