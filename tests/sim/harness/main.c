/* pmud-sim: the daemon on a simulated machine that keeps pace with real time. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/service/run.h"
#include "tests/sim/kernel/sim.h"

#define EXIT_USAGE 2
#define CPUS_MAX 1024
#define PID_MAX 4194304

static const char help[] =
    "Usage: pmud-sim --socket PATH [OPTION]...\n"
    "Runs pmud on a simulated machine, for demonstrations and benchmarks.\n"
    "\n"
    "  --socket PATH   where to listen\n"
    "  --config FILE   the configuration\n"
    "  --model NAME    the machine (skylake)\n"
    "  --cpus N        how many CPUs it has (4)\n"
    "  --packages N    how many packages they are in (1)\n"
    "  --load NAME     what every CPU does: idle, steady (the default; 2e9 cycles\n"
    "                  a second), phases, bursts, or mixed (a duty of its own)\n"
    "  --work NAME     what that load's code is like: ordinary (the default), compute,\n"
    "                  memory (it misses the cache), frontend or branchy\n"
    "  --cgroup PATH[=WORK]\n"
    "                  a cgroup that is busy for 10 ms in each 100 ms (2e8 cycles\n"
    "                  a second). Repeat it: they take the CPUs in turn, ten to a CPU\n"
    "  --process PID[=WORK]\n"
    "                  the same, but a process with this id\n"
    "  --threads N     how many CPUs share a core (1)\n"
    "  --call-us N     how long each perf call really takes (0)\n"
    "\n"
    "Models:";

enum load_kind { LOAD_IDLE, LOAD_STEADY, LOAD_PHASES, LOAD_BURSTS, LOAD_MIXED, LOAD_COUNT };

/* A cgroup or a process that takes a tenth of a CPU. */
struct job {
    const char *cgroup;
    pid_t process;
    enum sim_work work;
};

struct settings {
    struct daemon_options daemon;
    struct sim_machine machine;
    unsigned cpus;
    unsigned call_us;
    enum load_kind load;
    enum sim_work work;
    struct job *jobs;
    unsigned job_count;
};

static struct settings settings = {.daemon = {.config_path = "/dev/null"},
                                   .machine = {.model = SIM_SKYLAKE, .packages = 1},
                                   .cpus = 4,
                                   .load = LOAD_STEADY};

static void add_cpu_load(struct kernel *sim, unsigned cpu)
{
    static const enum sim_shape shapes[LOAD_COUNT] = {
        [LOAD_PHASES] = SIM_PHASES, [LOAD_BURSTS] = SIM_BURSTS, [LOAD_MIXED] = SIM_BURSTS};
    struct sim_load load = {.shape = shapes[settings.load], .work = settings.work};

    if (settings.load == LOAD_MIXED)
        load.duty = (cpu * 7 % 10 + 1) * 0.09;
    if (settings.load != LOAD_IDLE)
        sim_add_load(sim, (int)cpu, &load);
}

static void add_job_load(struct kernel *sim, unsigned cpu, unsigned turn)
{
    const struct job *job = &settings.jobs[cpu + turn * settings.cpus];
    const struct sim_load load = {.shape = SIM_PERIODIC,
                                  .period_ns = 100 * NS_PER_MS,
                                  .duty = 0.1,
                                  .phase_ns = turn * 10 * NS_PER_MS,
                                  .cgroup = job->cgroup,
                                  .thread = job->process,
                                  .work = job->work};

    if (job->cgroup)
        sim_create_cgroup(sim, job->cgroup, 0);
    else
        sim_spawn_process(sim, (struct sim_process){.id = job->process, .owner = geteuid()});
    sim_add_load(sim, (int)cpu, &load);
}

static struct kernel *build_machine(void)
{
    struct sim_machine machine = settings.machine;
    char cpus[16];

    snprintf(cpus, sizeof(cpus), "0-%u", settings.cpus - 1);
    machine.cpus = cpus;
    machine.knows_real_processes = true;
    machine.attribution = true;
    machine.nodes = machine.packages;

    struct kernel *sim = sim_new(&machine);

    for (unsigned cpu = 0; cpu < settings.cpus; cpu++) {
        add_cpu_load(sim, cpu);
        for (unsigned turn = 0; cpu + turn * settings.cpus < settings.job_count; turn++)
            add_job_load(sim, cpu, turn);
    }
    sim_set_call_cost(sim, settings.call_us * NS_PER_US);
    return sim;
}

/*
 * run_daemon() asks kernel_new() for its kernel layer, and can pass it nothing. A real machine
 * exists before the socket does, so no client waits for this one to be built either.
 */
static struct kernel *waiting_machine;

struct kernel *kernel_new(struct error *error)
{
    struct kernel *sim = waiting_machine;

    (void)error;
    waiting_machine = NULL;
    sim_follow_real_time(sim);
    return sim;
}

static bool parse_number(const char *text, unsigned least, unsigned most, unsigned *out)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);

    *out = (unsigned)number;
    return end != text && !*end && number >= least && number <= most;
}

static bool parse_model(const char *name, enum sim_model *out)
{
    for (*out = 0; *out < SIM_MODEL_COUNT; ++*out) {
        if (strcmp(name, sim_model_name(*out)) == 0)
            return true;
    }
    return false;
}

static bool parse_load(const char *name, enum load_kind *out)
{
    static const char *const names[LOAD_COUNT] = {"idle", "steady", "phases", "bursts", "mixed"};

    for (*out = 0; *out < LOAD_COUNT; ++*out) {
        if (strcmp(name, names[*out]) == 0)
            return true;
    }
    return false;
}

static bool parse_work(const char *name, enum sim_work *out)
{
    for (*out = 0; *out < SIM_WORK_COUNT; ++*out) {
        if (strcmp(name, sim_work_name(*out)) == 0)
            return true;
    }
    return false;
}

/* Cuts "=WORK" off the value, which then names the cgroup or the process. */
static bool parse_job(int option, char *value)
{
    struct job *job = &settings.jobs[settings.job_count++];
    char *work = strrchr(value, '=');
    unsigned process;

    if (work && !parse_work(work + 1, &job->work))
        return false;
    if (work)
        *work = '\0';
    if (option == 'g') {
        job->cgroup = value;
        return true;
    }
    if (!parse_number(value, 1, PID_MAX, &process))
        return false;
    job->process = (pid_t)process;
    return true;
}

static bool apply_option(int option, char *value)
{
    switch (option) {
    case 's':
        settings.daemon.socket_path = value;
        return true;
    case 'c':
        settings.daemon.config_path = value;
        return true;
    case 'g':
    case 'P':
        return parse_job(option, value);
    case 'w':
        return parse_work(value, &settings.work);
    case 't':
        return parse_number(value, 1, 2, &settings.machine.threads_per_core);
    case 'm':
        return parse_model(value, &settings.machine.model);
    case 'l':
        return parse_load(value, &settings.load);
    case 'n':
        return parse_number(value, 1, CPUS_MAX, &settings.cpus);
    case 'p':
        return parse_number(value, 1, CPUS_MAX, &settings.machine.packages);
    case 'u':
        return parse_number(value, 0, 1000000, &settings.call_us);
    default:
        return false;
    }
}

static bool parse_arguments(int argc, char **argv)
{
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'},
        {"config", required_argument, NULL, 'c'},
        {"model", required_argument, NULL, 'm'},
        {"cpus", required_argument, NULL, 'n'},
        {"packages", required_argument, NULL, 'p'},
        {"load", required_argument, NULL, 'l'},
        {"cgroup", required_argument, NULL, 'g'},
        {"call-us", required_argument, NULL, 'u'},
        {"work", required_argument, NULL, 'w'},
        {"process", required_argument, NULL, 'P'},
        {"threads", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };

    for (int option, index; (option = getopt_long(argc, argv, "", known, &index)) != -1;) {
        if (apply_option(option, optarg))
            continue;
        if (option != '?' && option != 'h')
            fprintf(stderr, "pmud-sim: --%s cannot be \"%s\"\n", known[index].name, optarg);
        return false;
    }
    return optind == argc && settings.daemon.socket_path &&
           settings.machine.packages <= settings.cpus;
}

static int print_usage(void)
{
    fputs(help, stderr);
    for (enum sim_model model = 0; model < SIM_MODEL_COUNT; model++)
        fprintf(stderr, "%s%s", model % 5 ? " " : "\n  ", sim_model_name(model));
    fputc('\n', stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    CLEANUP(free_pointer) struct job *jobs = calloc((size_t)argc, sizeof(*jobs));
    struct error error = {ERROR_FAULT, "out of memory"};

    settings.jobs = jobs;
    settings.daemon.config_required = true;
    settings.daemon.event_tables = EVENT_TABLES_FOLDER;
    if (jobs && !parse_arguments(argc, argv))
        return print_usage();
    if (jobs)
        waiting_machine = build_machine();
    if (jobs && run_daemon(&settings.daemon, &error))
        return EXIT_SUCCESS;
    kernel_free(waiting_machine);
    fprintf(stderr, "pmud-sim: %s\n", error.message);
    return EXIT_FAILURE;
}
