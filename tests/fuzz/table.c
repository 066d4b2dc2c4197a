/* The input is a file of perf's table for a simulated server. Each name in it is explained. */
#include <stdio.h>
#include <sys/stat.h>

#include "daemon/catalog/catalog.h"
#include "daemon/catalog/tables/name_index.h"
#include "tests/fuzz/fuzz.h"
#include "tests/sim/kernel/sim.h"

#define NAMES_TRIED_MAX 16

static char folder[] = "/tmp/pmud-fuzz-XXXXXX";
static const char *const paths[] = {"x86/t/all.json", "x86/mapfile.csv", "x86/t", "x86"};

static const char *inside(const char *path)
{
    static char whole[sizeof(folder) + 32];

    snprintf(whole, sizeof(whole), "%s/%s", folder, path);
    return whole;
}

static void remove_folder(void)
{
    for (size_t i = 0; i < ARRAY_LENGTH(paths); i++)
        remove(inside(paths[i]));
    remove(folder);
}

static void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(inside(path), "w");

    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static struct machine *prepare(void)
{
    static const char row[] = "GenuineIntel-6-55,v1,t,core\n";
    struct kernel *sim = sim_new(&(struct sim_machine){.model = SIM_SKYLAKE_SERVER});
    struct error error;

    REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    REQUIRE(mkdir(inside("x86"), 0700) == 0 && mkdir(inside("x86/t"), 0700) == 0);
    write_file("x86/mapfile.csv", row, strlen(row));
    sim_set_call_cost(sim, NS_PER_US);
    return machine_new(sim, &error);
}

struct attempt {
    struct catalog *catalog;
    size_t count;
};

static bool try_name(void *context, const char *name)
{
    struct attempt *attempt = context;
    struct error error = {0};
    struct explanation *explanation = catalog_explain(
        attempt->catalog, NULL, &(struct catalog_request){&name, .count = 1}, &error);

    if (!explanation)
        require_refusal(&error);
    for (size_t i = 0; explanation && i < explanation->selection->event_count; i++)
        REQUIRE(explanation->selection->events[i].reason ||
                explanation->selection->events[i].part_count);
    explanation_free(explanation);
    return ++attempt->count < NAMES_TRIED_MAX;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct machine *machine;
    struct index_builder builder;
    struct error error;

    if (!machine)
        machine = prepare();
    write_file(paths[0], data, size);

    struct attempt attempt = {.catalog = catalog_new(machine, NULL, folder, &error)};

    REQUIRE(attempt.catalog && index_builder_init(&builder, folder));
    while (!builder.finished)
        REQUIRE(index_builder_step(&builder));
    name_index_visit(&builder.index, "x86/t", try_name, &attempt);
    index_builder_free(&builder);
    catalog_free(attempt.catalog);
    return 0;
}
