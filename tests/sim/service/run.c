/* Sets a scene up, plays it, and checks that the daemon recovers and leaves nothing behind. */
#include "tests/sim/service/run.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>

/* Long enough for the daemon to try again whatever failed. */
#define RECOVERY_NS (30 * NS_PER_S)

const char run_config[] = "[session always]\n"
                          "events = page-faults, cycles\n"
                          "[session services]\n"
                          "events = page-faults\n"
                          "cgroup = services/*\n"
                          "[category pair]\n"
                          "events = cycles, instructions\n"
                          "[metric faults-per-switch]\n"
                          "expr = {page-faults} / {context-switches}\n";

void complain(struct run *run, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!*run->complaint)
        vsnprintf(run->complaint, sizeof(run->complaint), format, arguments);
    va_end(arguments);
}

static size_t count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;

    if (!folder)
        abort();
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static struct kernel *build_machine(enum sim_model model)
{
    struct kernel *sim = sim_new(&(struct sim_machine){.model = model, .cpus = "0-1"});

    sim_create_cgroup(sim, "services/web", 0);
    sim_add_load(sim, 0, &(struct sim_load){.cgroup = "services/web"});
    sim_add_load(sim, 1, &(struct sim_load){0});
    return sim;
}

static void check_window(struct run *run, const char *session, const char *event,
                         struct event_code code, struct sim_scope scope)
{
    static const char params[] = "{'session':'%s','since':'last'}";

    json_decref(harness_call(run->client, "session.read", params, session));
    scope.from = kernel_now(run->sim);
    harness_advance(run->harness, 10 * NS_PER_MS);

    json_auto_t *reading = harness_call(run->client, "session.read", params, session);
    const json_t *counter = json_object_get(json_object_get(reading, "counters"), event);
    double value = json_number_value(json_object_get(counter, "value"));
    CLEANUP(free_pointer) char *text = json_dumps(counter, JSON_COMPACT);
    double truth = sim_truth(run->sim, code, scope);

    if (value != truth)
        complain(run, "afterwards, %s of session %s is not %.0f: %s", event, session, truth, text);
}

/* The scene's client has gone, and with it the scene's sessions. */
static void check_recovery(struct run *run, const struct scene *scene)
{
    harness_disconnect(run->client);
    harness_advance(run->harness, RECOVERY_NS);
    if (harness_failure(run->harness)) {
        complain(run, "the daemon gave up: %s", harness_failure(run->harness)->message);
        return;
    }
    run->fault.nth = 0;
    run->client = harness_connect(run->harness);
    check_window(run, "always", "cycles", CYCLES, (struct sim_scope){0});
    check_window(run, "always", "page-faults", PAGE_FAULTS, (struct sim_scope){0});
    check_window(run, "services", "page-faults", PAGE_FAULTS,
                 (struct sim_scope){.cgroup = "services"});
    if (scene->afterwards)
        scene->afterwards(run);
}

void run_scene(struct run *run, const struct scene *scene)
{
    size_t descriptors = count_descriptors();
    bool disturbed = run->fault.nth != 0;
    struct error error = {0};

    run->sim = build_machine(scene->model);
    if (scene->from_the_start)
        faults_begin(run->sim, run->fault);
    run->harness = harness_start(run->sim, run_config, &error);
    if (!scene->from_the_start)
        faults_begin(run->sim, run->fault);
    if (run->harness) {
        run->client = harness_connect(run->harness);
        scene->play(run);
    } else if (!run->fault.nth || !strcasestr(error.message, "memory")) {
        complain(run, "the daemon did not start, and does not say the cause: %s", error.message);
    }
    run->calls = faults_end(run->sim);
    if (run->harness)
        check_recovery(run, scene);
    harness_free(run->harness);
    kernel_free(run->sim);

    size_t leaks = faults_take_leaks();

    if (leaks)
        complain(run, "%zu blocks of memory leaked", leaks);
    /* libuv keeps a pipe from its first loop, which the undisturbed run makes. */
    if (count_descriptors() != descriptors && disturbed)
        complain(run, "a descriptor leaked");
}
