#include "tests/sim/counting/subject.h"

#include "tests/sim/counting/cases.h"

struct subject open_subject(enum subject_target target, uint64_t seed)
{
    static const char *const params[] = {[ON_CPUS] = "",
                                         [ON_NATIVE_CGROUP] = ",'cgroup':'work'",
                                         [ON_ATTRIBUTED_CGROUP] = ",'cgroup':'work'",
                                         [ON_PROCESS] = ",'pid':4242"};
    struct subject subject = {
        .fixture = fixture_new((struct sim_machine){
            .model = MODEL, .seed = seed, .attribution = target == ON_ATTRIBUTED_CGROUP}),
        .scope.cgroup = target == ON_CPUS ? NULL : "work"};

    sim_spawn_process(subject.fixture.sim, (struct sim_process){.id = WORKER});
    sim_create_cgroup(subject.fixture.sim, "work", 0);
    subject.session = fixture_open(&subject.fixture, "'events':[%s]%s",
                                   plain_list(MODEL, 0, EVENTS).text, params[target]);
    subject.scope.from = subject.session.opened_at;
    return subject;
}

void subject_free(struct subject *subject)
{
    fixture_free(&subject->fixture);
}

void run_for(const struct subject *subject, const struct sim_load *load, uint64_t ms)
{
    sim_set_load(subject->fixture.sim, 0, load);
    fixture_wait_ms(&subject->fixture, ms);
}

void begin_window(struct subject *subject)
{
    json_decref(read_window(subject));
    subject->scope.from = kernel_now(subject->fixture.sim);
}

json_t *read_window(const struct subject *subject)
{
    return fixture_read(&subject->fixture, &subject->session, SINCE_LAST);
}

double truth_of(const struct subject *subject, unsigned event)
{
    return sim_truth(subject->fixture.sim, plain_event(MODEL, event).code, subject->scope);
}

bool assert_honest(const json_t *reading, unsigned event, double truth)
{
    struct series series = series_of(reading, plain_event(MODEL, event).name);

    if (strcmp(series.status, "not_counted") == 0 || strcmp(series.status, "partial") == 0)
        return false;
    ck_assert_msg(fabs(series.value - truth) <= fmax(series.error, 0.005 * truth),
                  "event %u is %s, %.0f ± %.0f, and the truth %.0f", event, series.status,
                  series.value, series.error, truth);
    return true;
}
