/* pmuctl selftest: counts known work, and reports the verdict with what a bug report needs. */
#include <signal.h>
#include <sys/utsname.h>

#include "base/cpuset.h"
#include "base/files.h"
#include "client/pmuctl/doctor.h"
#include "client/pmuctl/memory.h"
#include "client/pmuctl/selftest/measure.h"
#include "client/pmuctl/text.h"

static const char *const outcome_names[] = {"passed", "failed", "skipped"};

/* Text from the kernel or a message that was cut short need not be UTF-8, which JSON must be. */
static json_t *safe_string(const char *text)
{
    CLEANUP(buffer_free) struct buffer safe = {0};

    text_append_safe(&safe, text);
    return json_string(buffer_text(&safe));
}

/* The first value in /proc/cpuinfo of each key that identifies a CPU on some architecture. */
static json_t *describe_cpu(void)
{
    static const char *const keys[] = {
        "model name",  "cpu model",    "cpu",       "vendor_id",       "cpu family",
        "model",       "stepping",     "microcode", "CPU implementer", "CPU part",
        "CPU variant", "CPU revision", "revision",  "uarch",
    };
    CLEANUP(buffer_free) struct buffer text = {0};
    json_t *cpu = json_object();

    file_read(AT_FDCWD, "/proc/cpuinfo", &text);
    for (char *rest = text.data; rest;) {
        char *value = strsep(&rest, "\n");
        char *key = strsep(&value, ":");

        key[strcspn(key, "\t")] = '\0';
        for (size_t i = 0; value && i < ARRAY_LENGTH(keys); i++)
            if (strcmp(key, keys[i]) == 0 && !json_object_get(cpu, key))
                json_object_set_new(cpu, key, safe_string(value + strspn(value, " ")));
    }
    return cpu;
}

static json_t *describe_kernel(void)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct utsname system;

    uname(&system);
    buffer_printf(&text, "%s %s %s", system.release, system.machine, system.version);
    return safe_string(buffer_text(&text));
}

static bool has_cpu(const json_t *pmu, int cpu)
{
    struct cpuset cpus;
    struct error error;

    return cpuset_parse(&cpus, member_text(pmu, "cpus"), &error) && cpuset_has(&cpus, cpu);
}

static size_t counters_of(const json_t *pmu)
{
    return (size_t)json_integer_value(json_object_get(pmu, "counters"));
}

static size_t counters_of_cpu(const json_t *info, int cpu)
{
    size_t index;
    json_t *pmu;

    json_array_foreach (json_object_get(info, "pmus"), index, pmu)
        if (counters_of(pmu) && has_cpu(pmu, cpu))
            return counters_of(pmu);
    return 0;
}

static void add_check(json_t *list, const char *id, enum check_outcome outcome, const char *summary)
{
    json_array_append_new(list, json_pack("{s:s,s:s,s:o}", "id", id, "outcome",
                                          outcome_names[outcome], "summary", safe_string(summary)));
}

static json_t *list_checks(const struct check *checks, const json_t *info, int cpu)
{
    json_t *list = json_array();
    size_t index;
    json_t *pmu;

    for (size_t i = 0; i < CHECK_COUNT; i++)
        add_check(list, checks[i].id, checks[i].outcome, checks[i].summary);
    json_array_foreach (json_object_get(info, "pmus"), index, pmu) {
        CLEANUP(buffer_free) struct buffer text = {0};

        if (!counters_of(pmu) || has_cpu(pmu, cpu))
            continue;
        buffer_printf(&text, "The cores of %s: run `taskset -c %s pmuctl selftest`",
                      member_text(pmu, "name"), member_text(pmu, "cpus"));
        add_check(list, "other_cores", CHECK_SKIPPED, buffer_text(&text));
    }
    return list;
}

static void print_system(struct output *output, const json_t *report)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    const json_t *info = json_object_get(report, "daemon");
    const char *key;
    json_t *value;

    buffer_printf(&text, "%s, with daemon %s", PMUD_VERSION, member_text(info, "version"));
    output_paragraph(output, "pmuctl   ", buffer_text(&text));
    output_paragraph(output, "kernel   ", member_text(report, "kernel"));
    buffer_truncate(&text, 0);
    buffer_printf(&text, "%lld of %s", json_integer_value(json_object_get(report, "cpu")),
                  member_text(info, "cpus"));
    json_object_foreach (json_object_get(report, "cpuinfo"), key, value)
        buffer_printf(&text, "; %s: %s", key, json_string_value(value));
    output_paragraph(output, "CPU      ", buffer_text(&text));
}

static void print_report(struct output *output, const json_t *report)
{
    const char *previous = "";
    size_t index;
    json_t *item;

    print_system(output, report);
    buffer_append_text(&output->text, "\n");
    json_array_foreach (json_object_get(report, "findings"), index, item)
        print_finding(output, item);
    buffer_append_text(&output->text, "\n");
    json_array_foreach (json_object_get(report, "checks"), index, item) {
        const char *outcome = member_text(item, "outcome");
        const char *label = "passed   ";

        if (strcmp(outcome, "failed") == 0)
            label = "FAILED   ";
        else if (strcmp(outcome, "skipped") == 0)
            label = "skipped  ";
        /* One cause can rule out all the rest. */
        if (strcmp(previous, member_text(item, "summary")) != 0)
            output_paragraph(output, label, member_text(item, "summary"));
        previous = member_text(item, "summary");
    }
    if (json_is_true(json_object_get(report, "passed")))
        buffer_append_text(&output->text, "\nThe self-test passed.\n");
    else
        buffer_append_text(&output->text,
                           "\nThe self-test failed. Unless a warning above says why, "
                           "please report it with all of this output.\n");
}

static void add_unless_ignored(sigset_t *signals, int number)
{
    struct sigaction action;

    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(signals, number);
}

/* A signal takes effect once the worker and its cgroup are gone. Returns the CPU, or -1. */
static int measure_with_worker(struct context *context, const json_t *info,
                               struct measurements *out)
{
    struct worker worker;
    sigset_t ending;
    sigset_t before;
    int cpu = -1;

    sigemptyset(&ending);
    add_unless_ignored(&ending, SIGINT);
    add_unless_ignored(&ending, SIGTERM);
    add_unless_ignored(&ending, SIGHUP);
    sigprocmask(SIG_BLOCK, &ending, &before);
    if (worker_start(&worker) && measure(context, &worker, counters_of_cpu(info, worker.cpu), out))
        cpu = worker.cpu;
    worker_stop(&worker);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cpu;
}

int command_selftest(struct context *context)
{
    json_auto_t *info = context_call(context, "daemon.info", NULL);
    json_auto_t *diagnosis = info ? context_call(context, "daemon.diagnose", NULL) : NULL;
    struct measurements measured;
    struct check checks[CHECK_COUNT];

    if (!diagnosis)
        return EXIT_FAILURE;

    int cpu = measure_with_worker(context, info, &measured);

    if (cpu < 0)
        return EXIT_FAILURE;

    bool passed = judge(&measured, checks);
    json_auto_t *report =
        or_exit(json_pack("{s:b,s:o,s:s,s:o,s:i,s:o,s:O,s:O}", "passed", passed, "checks",
                          list_checks(checks, info, cpu), "pmuctl", PMUD_VERSION, "kernel",
                          describe_kernel(), "cpu", cpu, "cpuinfo", describe_cpu(), "daemon", info,
                          "findings", json_object_get(diagnosis, "findings")));

    if (!context_print_json(context, report))
        print_report(&context->output, report);
    return exit_status(passed);
}
