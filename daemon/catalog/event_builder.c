#include "daemon/catalog/event_builder.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

void event_builder_note_unable(struct event_builder *builder, const struct pmu *pmu,
                               const char *reason)
{
    assert(reason);
    if (!builder->unable) {
        builder->unable = pmu;
        builder->reason = reason;
    }
}

enum lookup event_builder_add_part(struct event_builder *builder, const struct pmu *pmu,
                                   struct event_code code, struct error *error)
{
    struct selected_event *event = builder->event;
    const char *reason;

    if (!ARRAY_RESERVE(event->parts, event->part_count))
        return LOOKUP_FAIL_MEMORY(error);
    if (builder->name->mode == MODE_USER)
        code.exclude_kernel = true;
    if (builder->name->mode == MODE_KERNEL)
        code.exclude_user = true;
    /* Only a core's driver tells guests from the host, and software events are all the host's. */
    if (pmu->kind == PMU_CORE) {
        code.exclude_guest = builder->name->host_only;
        code.exclude_host = builder->name->guest_only;
        if (code.exclude_host && pmu->backend->lacks_guest_mode)
            event_builder_note_unable(
                builder, pmu, "this CPU's driver would count the host instead; leave out :G");
    } else if (builder->name->guest_only ||
               (builder->name->host_only && pmu->kind != PMU_SOFTWARE)) {
        event_builder_note_unable(builder, pmu,
                                  "it cannot tell guests from the host; leave out :G and :H");
    }
    if (code.exclude_kernel && code.exclude_user)
        return LOOKUP_FAIL(error, ERROR_INVALID,
                           "\"%s%s\" leaves out both user and kernel mode; drop one",
                           builder->name->base, event_mode_suffix(builder->name->mode));
    if (!pmu_encode(pmu, code, builder->resolver->effort, &event->parts[event->part_count++],
                    &reason, error))
        return LOOKUP_FAILED;
    if (reason)
        event_builder_note_unable(builder, pmu, reason);
    else if (builder->unable != pmu)
        builder->able = pmu;
    return LOOKUP_FOUND;
}

enum lookup event_builder_refuse(struct event_builder *builder, struct error *error,
                                 const char *format, ...)
{
    char reason[sizeof(error->message)];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    free(builder->event->reason);
    builder->event->reason = strdup(reason);
    if (!builder->event->reason)
        return LOOKUP_FAIL_MEMORY(error);
    return LOOKUP_FOUND;
}

enum lookup event_builder_set_unit(struct event_builder *builder, const char *unit, double scale,
                                   struct error *error)
{
    struct selected_event *event = builder->event;

    free(event->unit);
    event->unit = NULL;
    event->scale = scale;
    if (!unit || !*unit)
        return LOOKUP_FOUND;
    event->unit = strdup(unit);
    return event->unit ? LOOKUP_FOUND : LOOKUP_FAIL_MEMORY(error);
}

enum lookup event_builder_add_alias(struct event_builder *builder, const struct pmu *pmu,
                                    const struct pmu_alias *alias, struct error *error)
{
    if (alias->refusal)
        event_builder_note_unable(builder, pmu, alias->refusal);
    if (event_builder_set_unit(builder, alias->unit, alias->scale, error) == LOOKUP_FAILED ||
        event_builder_add_part(builder, pmu, alias->code, error) == LOOKUP_FAILED)
        return LOOKUP_FAILED;

    struct encoding *part = &builder->event->parts[builder->event->part_count - 1];

    /* Where the two have no counter in common, the driver's rule is the one that will be enforced.
     */
    if (part->counters & alias->counters)
        part->counters &= alias->counters | ~GENERAL_COUNTERS;
    return LOOKUP_FOUND;
}

/* A sum over only some of the cores or boxes would look like the whole, so it is refused. */
enum lookup event_builder_finish(struct event_builder *builder, struct error *error)
{
    const char *name = builder->name->base;

    if (builder->name->refusal)
        return event_builder_refuse(builder, error, "%s", builder->name->refusal);
    if (!builder->unable || builder->event->reason)
        return LOOKUP_FOUND;
    if (!builder->able)
        return event_builder_refuse(builder, error, "%s", builder->reason);
    return event_builder_refuse(
        builder, error,
        "only part of this machine can count it; write %s/%s/ for that part alone "
        "(on %s, %s)",
        builder->able->name, strchr(name, '/') ? "..." : name, builder->unable->name,
        builder->reason);
}
