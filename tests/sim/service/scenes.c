/* Short uses of the daemon that together reach every part of it. */
#include <stdio.h>

#include "tests/sim/service/run.h"

#define MOMENT (20 * NS_PER_MS)
#define INSTRUCTIONS ((struct event_code){PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS})

static struct probe instructions(struct sim_scope scope)
{
    return (struct probe){.event = "instructions", .code = INSTRUCTIONS, .scope = scope};
}

static void wait_and_read(struct run *run, struct probe *probe, const char *more)
{
    harness_advance(run->harness, MOMENT);
    read_probe(run, probe, more);
}

static void say_hello(struct run *run)
{
    json_decref(ask(run, "daemon.info", "{}"));
}

/* A failure must not be remembered as a fact about the machine. */
static void check_machine(struct run *run)
{
    ask_same(run, "events.explain",
             "{'events':['pair','ref-cycles','cache-misses','branches','msr/tsc/',"
             "'power/energy-pkg/','cpu/event=0xd0,umask=0x81/','faults-per-switch']}");
}

static void check_counting(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){0});

    open_probe(run, &probe, "{'events':['instructions','cache-misses','branches']}");
    harness_advance(run->harness, MOMENT);
    if (!read_probe(run, &probe, ""))
        complain(run, "afterwards, a new session is not exact");
}

static void browse(struct run *run)
{
    ask_same(run, "events.list", "{'match':'*energy*'}");
    ask_same(run, "events.list", "{'kind':'metric','match':'*mpki'}");
    ask_same(run, "events.list", "{'model':'armv7','kind':'category'}");
    check_machine(run);
    ask_same(run, "events.explain", "{'events':['INSN:JX+CALLX','ipc'],'model':'xtensa'}");
    ask_same(run, "events.explain", "{'events':['cylces']}");
    json_decref(ask(run, "daemon.diagnose", "{}"));
    json_decref(ask(run, "rpc.discover", "{}"));
}

static void count_cpus(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){0});

    open_probe(run, &probe, "{'events':['basic','ipc','ref-cycles','power/energy-pkg/']}");
    wait_and_read(run, &probe, ",'by':'cpu'");
    json_decref(ask_probe(run, &probe, "session.read", ",'by':'core','since':'last'"));
    json_decref(ask(run, "session.read", "{'session':'always','since':'last'}"));
    json_decref(ask(run, "session.list", "{}"));
    wait_and_read(run, &probe, "");
    close_probe(run, &probe);
}

static void count_process(struct run *run)
{
    pid_t process = sim_spawn_process(run->sim, (struct sim_process){0});
    pid_t thread = sim_spawn_thread(run->sim, process);
    struct probe probe = instructions((struct sim_scope){.process = process});
    char params[80];

    snprintf(params, sizeof(params), "{'events':['basic'],'pid':%d}", (int)process);
    sim_add_load(run->sim, 1, &(struct sim_load){.thread = thread});
    open_probe(run, &probe, params);
    wait_and_read(run, &probe, "");
    sim_exit(run->sim, process);
    wait_and_read(run, &probe, "");
    close_probe(run, &probe);
}

/* A new cgroup stays idle until a read has shown it, so that no count can precede its counters. */
static void count_cgroups(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){.cgroup = "services"});

    sim_create_cgroup(run->sim, "services/old", 0);
    open_probe(run, &probe, "{'events':['instructions','page-faults'],'cgroup':'services/*'}");
    wait_and_read(run, &probe, ",'by':'cgroup'");
    sim_remove_cgroup(run->sim, "services/old");
    sim_create_cgroup(run->sim, "services/new", 0);
    wait_and_read(run, &probe, ",'by':'cgroup'");
    close_probe(run, &probe);
    sim_add_load(run->sim, 1, &(struct sim_load){.cgroup = "services/new"});
}

static void multiplex(struct run *run)
{
    struct probe many = instructions((struct sim_scope){.cpus = "0"});
    struct probe cgroup = instructions((struct sim_scope){.cpus = "0", .cgroup = "services"});

    open_probe(run, &many, "{'events':['ipc','r40','r41','r42','r43','r44','r45'],'cpus':'0'}");
    harness_advance(run->harness, 600 * NS_PER_MS);
    open_probe(run, &cgroup, "{'events':['instructions'],'cgroup':'services/web'}");
    harness_advance(run->harness, 600 * NS_PER_MS);
    read_probe(run, &many, "");
    close_probe(run, &many);
    wait_and_read(run, &cgroup, "");
}

static void pin_beside_a_competitor(struct run *run)
{
    struct probe pinned = instructions((struct sim_scope){.cpus = "0"});
    struct probe rest = {
        .event = "r40", .code = {PERF_TYPE_RAW, .config = 0x40}, .scope = pinned.scope};

    open_probe(run, &pinned, "{'events':['instructions'],'cpus':'0','pinned':true}");
    open_probe(run, &rest, "{'events':['r40','r41','r42'],'cpus':'0'}");

    unsigned competitor = sim_add_competitor(run->sim, (struct sim_competitor){.pinned = true});

    wait_and_read(run, &rest, "");
    wait_and_read(run, &pinned, "");
    sim_remove_competitor(run->sim, competitor);
}

static void subscribe(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){0});

    open_probe(run, &probe, "{'events':['instructions']}");
    json_decref(ask_probe(run, &probe, "session.subscribe", ",'interval_ms':100,'by':'cpu'"));
    harness_advance(run->harness, 250 * NS_PER_MS);
    json_decref(ask_probe(run, &probe, "session.unsubscribe", ""));
    read_probe(run, &probe, "");
}

static size_t count_running_hardware(struct kernel *sim)
{
    struct sim_event events[128];
    size_t count = sim_list_events(sim, events, ARRAY_LENGTH(events));
    size_t running = 0;

    for (size_t i = 0; i < count && i < ARRAY_LENGTH(events); i++)
        running += events[i].hardware && events[i].enabled;
    return running;
}

static void lend(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){0});

    open_probe(run, &probe, "{'events':['instructions']}");
    harness_advance(run->harness, MOMENT);

    json_auto_t *reserved = ask(run, "pmu.reserve", "{}");

    if (reserved && count_running_hardware(run->sim))
        complain(run, "pmu.reserve succeeded, but the counters are not free");
    wait_and_read(run, &probe, "");
    if (reserved)
        json_decref(ask(run, "pmu.release", "{}"));
    wait_and_read(run, &probe, "");
}

static void hotplug(struct run *run)
{
    struct probe probe = instructions((struct sim_scope){0});

    open_probe(run, &probe, "{'events':['instructions','power/energy-pkg/']}");
    harness_advance(run->harness, MOMENT);
    sim_set_cpu_online(run->sim, 1, false);
    wait_and_read(run, &probe, "");
    sim_set_cpu_online(run->sim, 1, true);
    sim_add_load(run->sim, 1, &(struct sim_load){0});
    wait_and_read(run, &probe, ",'by':'package'");
}

static void reload(struct run *run)
{
    const char *edited = "[session always]\n"
                         "events = page-faults, cycles, trio\n"
                         "[session services]\n"
                         "events = page-faults, context-switches\n"
                         "cgroup = services/*, others/**\n"
                         "[session added]\n"
                         "events = cpu-migrations\n"
                         "cpus = 1\n"
                         "[category trio]\n"
                         "events = cycles, instructions, branches\n";
    struct probe probe = {.event = "page-faults", .code = PAGE_FAULTS, .session = "always"};
    struct error error;

    probe.opened = kernel_now(run->sim);
    wait_and_read(run, &probe, "");
    if (!harness_reload(run->harness, edited, &error) &&
        !(run->fault.nth && strcasestr(error.message, "memory")))
        complain(run, "the reload failed, and does not say the cause: %s", error.message);
    wait_and_read(run, &probe, "");
}

const struct scene scenes[] = {
    {"start", SIM_SKYLAKE, true, say_hello, check_machine},
    {"browse", SIM_SKYLAKE, false, browse, check_machine},
    {"cpus", SIM_SKYLAKE, false, count_cpus, check_counting},
    {"process", SIM_ARM64, false, count_process, check_counting},
    {"cgroups", SIM_ARM64, false, count_cgroups, check_counting},
    {"multiplex", SIM_CORTEX_A7, false, multiplex, check_counting},
    {"competitor", SIM_CORTEX_A7, false, pin_beside_a_competitor, check_counting},
    {"subscribe", SIM_ARM64, false, subscribe, NULL},
    {"lend", SIM_ARM64, false, lend, check_counting},
    {"hotplug", SIM_SKYLAKE, false, hotplug, check_counting},
    {"reload", SIM_ARM64, false, reload, NULL},
};
const size_t scene_count = ARRAY_LENGTH(scenes);
