/* Prints each second's page faults, through restarts of the daemon. */
#include <pmud.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void watch(struct pmud *pmud, const struct pmud_spec *spec, struct pmud_error *error)
{
    char *session = pmud_open(pmud, spec, error);
    bool subscribed = session && pmud_subscribe(pmud, session, 1000, PMUD_BY_TOTAL, error);
    struct pmud_reading *sample;

    while (subscribed && (sample = pmud_next_sample(pmud, PMUD_FOREVER, error))) {
        const struct pmud_series *faults = pmud_reading_counter(sample, 0);

        printf("%.0f page faults (%s)\n", pmud_series_value(faults, PMUD_TOTAL),
               pmud_status_name(pmud_series_status(faults, PMUD_TOTAL)));
        fflush(stdout);
        pmud_reading_free(sample);
    }
    free(session);
}

int main(void)
{
    struct pmud_error error;
    struct pmud *pmud = pmud_connect(NULL, PMUD_DEFAULT_TIMEOUT_MS, &error);
    struct pmud_spec *spec = pmud_spec_new();

    pmud_spec_add_events(spec, "page-faults");
    while (pmud) {
        watch(pmud, spec, &error);
        if (error.code != PMUD_ERROR_DISCONNECTED)
            break;
        while (!pmud_reconnect(pmud, NULL))
            sleep(1);
    }
    fprintf(stderr, "agent: %s\n", error.message);
    pmud_spec_free(spec);
    pmud_disconnect(pmud);
    return EXIT_FAILURE;
}
