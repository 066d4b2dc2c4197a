/* Names go through the whole catalog, on simulated machines. The first byte picks the machine. */
#include "daemon/catalog/catalog.h"
#include "tests/fuzz/fuzz.h"
#include "tests/sim/kernel/sim.h"

static const enum sim_model models[] = {SIM_SKYLAKE, SIM_ARM64,  SIM_CORTEX_A9,    SIM_MIPS74K,
                                        SIM_XTENSA,  SIM_NO_PMU, SIM_INTEL_HYBRID, SIM_BIG_LITTLE};

/* Each machine is made once, since that takes longer than a thousand inputs. */
static struct catalog *catalog_for(uint8_t choice)
{
    static struct catalog *catalogs[ARRAY_LENGTH(models)];
    size_t index = choice % ARRAY_LENGTH(models);
    struct error error;

    if (!catalogs[index]) {
        struct kernel *sim = sim_new(&(struct sim_machine){.model = models[index], .cpus = "0-1"});

        sim_set_call_cost(sim, NS_PER_US);

        struct machine *machine = machine_new(sim, &error);

        REQUIRE(machine);
        catalogs[index] = catalog_new(machine, NULL, NULL, &error);
        REQUIRE(catalogs[index]);
    }
    return catalogs[index];
}

static void require_sound(const struct selection *selection)
{
    REQUIRE(selection->event_count > 0 && selection->event_count <= SELECTION_EVENTS_MAX);
    for (size_t i = 0; i < selection->event_count; i++) {
        const struct selected_event *event = &selection->events[i];

        REQUIRE(*event->name && (event->reason ? *event->reason : event->part_count > 0));
        for (size_t part = 0; !event->reason && part < event->part_count; part++) {
            const struct encoding *encoding = &event->parts[part];

            REQUIRE(!encoding->code.exclude_user || !encoding->code.exclude_kernel);
            REQUIRE((encoding->pmu->kind == PMU_CORE) == (encoding->counters != 0));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;

    CLEANUP(free_pointer) char *name = fuzz_text(data + 1, size - 1);
    struct error error = {0};
    struct selection *selection =
        catalog_select(catalog_for(data[0]),
                       &(struct catalog_request){(const char *[]){name}, .count = 1}, &error);

    if (selection)
        require_sound(selection);
    else
        require_refusal(&error);
    selection_free(selection);
    return 0;
}
