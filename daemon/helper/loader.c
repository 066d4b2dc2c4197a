/*
 * libbpf is opened here rather than linked: it and its libraries would add half to the daemon's
 * memory, and it takes 14 MiB while it reads the kernel's types. All that ends with this process.
 */
#include "daemon/helper/loader.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>

#include "base/files.h"
#include "base/library.h"
#include "daemon/helper/bpf/maps.h"
#include "daemon/helper/protocol.h"

#define LIBRARY "libbpf.so.1"
#define LOG_SIZE ((size_t)16 << 20)

static const unsigned char program[] __attribute__((aligned(8))) = {
#include "daemon/helper/bpf/attribution.inc"
};

#define LIBBPF_FUNCTIONS(X)                                                                        \
    X(bpf_link__fd)                                                                                \
    X(bpf_map__fd)                                                                                 \
    X(bpf_map__set_initial_value)                                                                  \
    X(bpf_map__set_max_entries)                                                                    \
    X(bpf_map__set_value_size)                                                                     \
    X(bpf_object__find_map_by_name)                                                                \
    X(bpf_object__find_program_by_name)                                                            \
    X(bpf_object__load)                                                                            \
    X(bpf_object__open_mem)                                                                        \
    X(bpf_program__attach)                                                                         \
    X(bpf_program__fd)                                                                             \
    X(libbpf_set_print)

#define LOOK_UP(name) {#name, (void **)&libbpf.name},

static struct {
    LIBBPF_FUNCTIONS(LIBRARY_POINTER)
} libbpf;

static const struct library_function functions[] = {LIBBPF_FUNCTIONS(LOOK_UP)};

static bool fail(struct loader_report *report, const char *what)
{
    report->status = errno ? -errno : -EINVAL;
    snprintf(report->problem, sizeof(report->problem), "%s: %s", what, strerror(-report->status));
    return false;
}

/* The verifier's log ends with its objection, and then a line of statistics. */
static void quote_objection(struct loader_report *report, char *log)
{
    char *statistics = strstr(log, "\nprocessed ");

    if (!statistics)
        return;
    *statistics = '\0';

    const char *line = strrchr(log, '\n');

    snprintf(report->problem, sizeof(report->problem), "the kernel refused the BPF program: %.150s",
             line ? line + 1 : log);
}

static bool open_library(struct loader_report *report)
{
    struct error error;

    if (library_open(LIBRARY, functions, ARRAY_LENGTH(functions), &error))
        return true;
    report->status = -ELIBACC;
    snprintf(report->problem, sizeof(report->problem), "%.170s; install libbpf 1", error.message);
    return false;
}

static bool count_cpus(struct loader_report *report)
{
    CLEANUP(buffer_free) struct buffer list = {0};

    errno = -file_read(AT_FDCWD, "/sys/devices/system/cpu/possible", &list);
    if (errno)
        return fail(report, "cannot list the possible CPUs");

    const char *last = list.data + list.length;

    while (last > list.data && !strchr(",-", last[-1]))
        last--;
    report->cpus = (uint32_t)strtoul(last, NULL, 10) + 1;
    return true;
}

/* Whole pages, a power of two, and room for a wake-up from each CPU twice over. */
static uint32_t wakeup_ring_size(uint32_t cpus)
{
    uint32_t size = (uint32_t)getpagesize();

    while (size < 32 * cpus)
        size *= 2;
    return size;
}

static bool load(struct loader_report *report, int descriptors[LOADED_COUNT])
{
    const struct settings settings = {report->cpus, buffer_size_for(report->cpus)};
    const struct {
        const char *name;
        uint32_t entries;
    } maps[] = {
        [LOADED_STATES] = {"states", settings.cpus},
        [LOADED_BUFFERS] = {"buffers", 2 * settings.cpus},
        [LOADED_EVENTS] = {"events", EVENT_SLOTS * settings.cpus},
        [LOADED_WAKEUPS] = {"wakeups", wakeup_ring_size(settings.cpus)},
    };
    static const char *const hooks[] = {"on_switch", "on_move"};
    /* It is written only after a failure. */
    char *log = calloc(1, LOG_SIZE);
    const struct bpf_object_open_opts options = {
        .sz = offsetof(struct bpf_object_open_opts, kernel_log_size) + sizeof(size_t),
        .kernel_log_buf = log,
        .kernel_log_size = LOG_SIZE};

    if (!log)
        return fail(report, "cannot load the BPF program");

    /* The helper has closed the standard streams, so their numbers may be anything's. */
    libbpf.libbpf_set_print(NULL);

    struct bpf_object *object = libbpf.bpf_object__open_mem(program, sizeof(program), &options);

    if (!object)
        return fail(report, "libbpf cannot read the BPF program");
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        libbpf.bpf_map__set_max_entries(libbpf.bpf_object__find_map_by_name(object, maps[i].name),
                                        maps[i].entries);
    if (libbpf.bpf_map__set_value_size(libbpf.bpf_object__find_map_by_name(object, "buffers"),
                                       (uint32_t)(settings.buffer_size + BUFFER_SPARE)) < 0 ||
        libbpf.bpf_map__set_initial_value(
            libbpf.bpf_object__find_map_by_name(object, ".rodata.settings"), &settings,
            sizeof(settings)) < 0 ||
        libbpf.bpf_object__load(object) < 0) {
        fail(report, "the kernel did not load the BPF program");
        quote_objection(report, log);
        return false;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(maps); i++)
        descriptors[i] =
            libbpf.bpf_map__fd(libbpf.bpf_object__find_map_by_name(object, maps[i].name));
    descriptors[LOADED_COLLECT] =
        libbpf.bpf_program__fd(libbpf.bpf_object__find_program_by_name(object, "collect"));
    for (size_t i = 0; i < ARRAY_LENGTH(hooks); i++) {
        struct bpf_link *link =
            libbpf.bpf_program__attach(libbpf.bpf_object__find_program_by_name(object, hooks[i]));

        if (!link)
            return fail(report, "the kernel did not attach the BPF program");
        descriptors[LOADED_SWITCH_LINK + i] = libbpf.bpf_link__fd(link);
    }
    return true;
}

bool loader_is_built(void)
{
    return true;
}

void loader_run(int socket)
{
    struct loader_report report = {0};
    struct helper_descriptors descriptors = {0};

    if (open_library(&report) && count_cpus(&report) && load(&report, descriptors.items))
        descriptors.count = LOADED_COUNT;
    helper_send(socket, &report, sizeof(report), &descriptors);
}
