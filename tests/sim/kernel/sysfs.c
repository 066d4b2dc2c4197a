/* Writes what Linux says of a machine under /sys and /proc. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/kernel/state.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"
#define PMU_FOLDER "/sys/bus/event_source/devices"

struct folder {
    struct kernel *sim;
    char path[128];
};

PRINTF_LIKE(2, 3) static struct folder folder_at(struct kernel *sim, const char *format, ...)
{
    struct folder folder = {.sim = sim};
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(folder.path, sizeof(folder.path), format, arguments);
    va_end(arguments);
    return folder;
}

static void put(const struct folder *folder, const char *name, const char *text)
{
    char path[256];

    snprintf(path, sizeof(path), "%s/%s", folder->path, name);
    sim_set_file(folder->sim, path, text);
}

static void put_number(const struct folder *folder, const char *name, int64_t number)
{
    char text[24];

    snprintf(text, sizeof(text), "%" PRId64, number);
    put(folder, name, text);
}

typedef bool cpu_filter(const struct cpu *cpu, unsigned argument);

static void put_cpus(const struct folder *folder, const char *name, cpu_filter *filter,
                     unsigned argument)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct cpuset cpus = {0};

    FOR_EACH_CPU (cpu, folder->sim) {
        if (!filter || filter(cpu, argument))
            cpuset_add(&cpus, cpu->id);
    }
    cpuset_format(&cpus, &text);
    put(folder, name, buffer_text(&text));
}

static bool is_online(const struct cpu *cpu, unsigned online)
{
    return (cpu->offline == NULL) == online;
}

static bool is_on_node(const struct cpu *cpu, unsigned node)
{
    return !cpu->offline && cpu->node == node;
}

static bool is_uncore_reader(const struct cpu *cpu, unsigned unused)
{
    (void)unused;
    return cpu->reads_uncore;
}

/* Arm's PMUs list their offline CPUs too, and Intel's do not. */
static bool is_of_type(const struct cpu *cpu, unsigned type)
{
    return cpu->type == type && !(cpu->offline && cpu->sim->model->cores[type]->hybrid);
}

static void publish_arm_events(const struct folder *folder, const struct driver *driver)
{
    for (unsigned code = 0; code < 64; code++) {
        char name[64];
        char text[16];

        if (!(driver->listed >> code & 1))
            continue;
        snprintf(name, sizeof(name), "events/%s", sim_arm_event_name(code));
        snprintf(text, sizeof(text), "event=0x%0*x", folder->sim->model->midr[0] ? 4 : 2, code);
        put(folder, name, text);
    }
}

static void publish_pmu(struct kernel *sim, const struct driver *driver, unsigned type)
{
    if (!driver)
        return;

    struct folder folder = folder_at(sim, PMU_FOLDER "/%s", driver->name);
    uint64_t tick_ms = driver == &sim_software ? 0 : sim->machine.tick_ns / NS_PER_MS;

    put_number(&folder, "type", driver->type);
    put_number(&folder, "perf_event_mux_interval_ms", (int64_t)tick_ms);
    for (size_t i = 0; i < ARRAY_LENGTH(driver->files); i++) {
        for (const struct driver_file *file = driver->files[i]; file && file->path; file++)
            put(&folder, file->path, file->text);
    }
    publish_arm_events(&folder, driver);
    if (driver->hybrid || driver->family == FAMILY_ARM)
        put_cpus(&folder, "cpus", is_of_type, type);
    if (driver->kind == KIND_UNCORE)
        put_cpus(&folder, "cpumask", is_uncore_reader, 0);
}

static void publish_cpuinfo(struct kernel *sim)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    const struct model *model = sim->model;

    if (model->cpuinfo_head)
        buffer_append_text(&text, model->cpuinfo_head);
    FOR_EACH_CPU (cpu, sim) {
        if (!cpu->offline && model->cpuinfo[cpu->type])
            buffer_printf(&text, "processor\t: %d\n%s\n", cpu->id, model->cpuinfo[cpu->type]);
    }
    sim_set_file(sim, "/proc/cpuinfo", buffer_text(&text));
}

/* An offline CPU keeps its node, but loses its topology and its registers. */
static void publish_cpu(struct kernel *sim, const struct cpu *cpu)
{
    struct folder folder = folder_at(sim, CPU_FOLDER "/cpu%d", cpu->id);
    struct folder node = folder_at(sim, CPU_FOLDER "/cpu%d/node%u", cpu->id, cpu->node);
    char midr[24];

    put_number(&folder, "online", !cpu->offline);
    put(&node, "uevent", "");
    put(&folder, "topology", NULL);
    put(&folder, "regs", NULL);
    if (cpu->offline)
        return;
    put_number(&folder, "topology/physical_package_id", cpu->package);
    put_number(&folder, "topology/core_id", cpu->core);
    snprintf(midr, sizeof(midr), "0x%016" PRIx32, sim->model->midr[cpu->type]);
    if (sim->model->midr[0])
        put(&folder, "regs/identification/midr_el1", midr);
}

static void publish_lists(struct kernel *sim)
{
    struct folder folder = folder_at(sim, CPU_FOLDER);

    put_cpus(&folder, "online", is_online, true);
    put_cpus(&folder, "offline", is_online, false);
    for (unsigned node = 0; node < sim->machine.nodes; node++) {
        folder = folder_at(sim, NODE_FOLDER "/node%u", node);
        put_cpus(&folder, "cpulist", is_on_node, node);
    }
    publish_cpuinfo(sim);
    publish_pmu(sim, &sim_software, 0);
    for (unsigned type = 0; type < ARRAY_LENGTH(sim->model->cores); type++)
        publish_pmu(sim, sim->model->cores[type], type);
    for (size_t i = 0; i < ARRAY_LENGTH(sim->model->others); i++)
        publish_pmu(sim, sim->model->others[i], 0);
}

void sim_format_cpu_times(struct kernel *sim, struct buffer *out)
{
    const uint64_t tick_ns = 10 * NS_PER_MS;

    buffer_append_text(out, "cpu  0 0 0 0 0 0 0 0 0 0\n");
    FOR_EACH_CPU (cpu, sim) {
        sim_catch_up(cpu);
        if (!cpu->offline)
            buffer_printf(out, "cpu%d %" PRIu64 " 0 0 %" PRIu64 " 0 0 0 0 0 0\n", cpu->id,
                          (cpu->time - sim->start - cpu->idle_ns) / tick_ns,
                          cpu->idle_ns / tick_ns);
    }
    buffer_append_text(out, "intr 0\nctxt 0");
}

void sim_set_tick(struct kernel *sim, uint64_t tick_ns)
{
    FOR_EACH_CPU (cpu, sim)
        sim_catch_up(cpu);
    sim->machine.tick_ns = tick_ns;
    publish_lists(sim);
}

void sim_publish_hotplug(struct kernel *sim, const struct cpu *cpu)
{
    publish_cpu(sim, cpu);
    publish_lists(sim);
}

static void publish_settings(struct kernel *sim)
{
    struct folder folder = folder_at(sim, "/proc/sys/kernel");
    char nodes[24];

    put(&folder, "osrelease", "6.1.0");
    put_number(&folder, "perf_event_paranoid", sim->machine.paranoid);
    put_number(&folder, "nmi_watchdog", sim->machine.nmi_watchdog);
    snprintf(nodes, sizeof(nodes), "0-%u", sim->machine.nodes - 1);
    sim_set_file(sim, NODE_FOLDER "/online", sim->machine.nodes > 1 ? nodes : "0");
    sim_set_file(sim, "/proc/stat", "");
    sim_set_file(sim, PMU_FOLDER "/tracepoint/type", "2");
    sim_set_file(sim, PMU_FOLDER "/breakpoint/type", "5");
}

void sim_publish_machine(struct kernel *sim, const struct sim_machine *machine)
{
    struct folder folder = folder_at(sim, CPU_FOLDER);

    put_cpus(&folder, "possible", NULL, 0);
    put_cpus(&folder, "present", NULL, 0);
    put(&folder, "isolated", machine->isolated ? machine->isolated : "");
    /* What Debian's kernel prints when no CPU was named. */
    put(&folder, "nohz_full", machine->nohz_full ? machine->nohz_full : "(null)");
    put_number(&folder, "smt/active", sim->machine.threads_per_core > 1);
    FOR_EACH_CPU (cpu, sim)
        publish_cpu(sim, cpu);
    publish_lists(sim);
    publish_settings(sim);
    sim_publish_sensors(sim);
}
