/* The events that are read from files and not from perf: temperatures, and a CPU's busy time. */
#include "daemon/catalog/provider.h"
#include "daemon/machine/temperature.h"

static const struct {
    const char *name;
    enum file_event kind;
    const char *description;
    const char *unit;
    double scale;
    /* Why a machine lacks it. */
    const char *lack;
} events[] = {
    {"package-temperature", FILE_EVENT_PACKAGE_TEMPERATURE,
     "The present temperature of the hottest package", "celsius", 0.001,
     "this machine has no sensor for it that pmud knows: it takes the module coretemp or k10temp, "
     "or one package with a thermal zone for its CPU, and no virtual machine"},
    {"core-temperature", FILE_EVENT_CORE_TEMPERATURE, "The present temperature of the hottest core",
     "celsius", 0.001,
     "this machine has no sensor for each core: it takes an Intel CPU, the module coretemp, and no "
     "virtual machine"},
    {"cpu-busy-time", FILE_EVENT_BUSY_TIME, "How long the CPUs have not been idle, from /proc/stat",
     "ns", 1, NULL},
};

static enum lookup find_sensor(const struct machine *machine, enum file_event kind,
                               struct error *error)
{
    int cpu = cpuset_next(machine_online(machine), 0);
    long millidegrees;

    /* A model has no sensors to look at. */
    if (cpu < 0)
        return LOOKUP_FOUND;
    return temperature_read(machine, kind, machine_place(machine, cpu).package, &millidegrees,
                            error);
}

static enum lookup resolve_file_event(struct event_builder *builder, const char *name,
                                      struct error *error)
{
    size_t i = 0;

    while (i < ARRAY_LENGTH(events) && strcasecmp(events[i].name, name) != 0)
        i++;
    if (i == ARRAY_LENGTH(events))
        return LOOKUP_MISSING;
    builder->event->file = events[i].kind;
    if (event_builder_set_unit(builder, events[i].unit, events[i].scale, error) == LOOKUP_FAILED)
        return LOOKUP_FAILED;
    if (builder->name->mode != MODE_ALL)
        return event_builder_refuse(builder, error,
                                    "it is the same in user and kernel mode; leave out :u or :k");
    if (!selected_event_is_level(builder->event))
        return LOOKUP_FOUND;

    enum lookup found = find_sensor(builder->resolver->machine, events[i].kind, error);

    if (found == LOOKUP_MISSING)
        return event_builder_refuse(builder, error, "%s", events[i].lack);
    return found;
}

static bool walk_file_events(const struct name_walk *walk)
{
    for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
        if (!walk->visit(walk, (struct catalog_item){CATALOG_EVENT, events[i].name,
                                                     .description = events[i].description}))
            return false;
    return true;
}

const struct name_provider file_provider = {resolve_file_event, walk_file_events};
