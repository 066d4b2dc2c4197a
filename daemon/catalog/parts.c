/* Gathers an event's parts, one for each PMU that it counts on. */
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "daemon/catalog/resolver.h"

#define REASON_MAX 512

void draft_note_unable(struct draft *draft, const struct pmu *pmu, const char *reason)
{
    if (!draft->unable) {
        draft->unable = pmu;
        draft->reason = reason;
    }
}

bool draft_add_part(struct draft *draft, const struct pmu *pmu, struct event_code code,
                    struct error *error)
{
    struct selected_event *event = draft->event;
    const char *reason;

    if (!ARRAY_RESERVE(event->parts, event->part_count))
        return FAIL_MEMORY(error);
    code.exclude_kernel |= draft->mode == MODE_USER;
    code.exclude_user |= draft->mode == MODE_KERNEL;
    if (code.exclude_kernel && code.exclude_user)
        return FAIL(error, ERROR_INVALID, "\"%s%s\" leaves out both user and kernel mode; drop one",
                    draft->name, event_mode_suffix(draft->mode));
    if (!pmu_encode(pmu, code, draft->resolver->effort, &event->parts[event->part_count++], &reason,
                    error))
        return false;
    if (reason)
        draft_note_unable(draft, pmu, reason);
    else
        draft->able = pmu;
    return true;
}

bool draft_refuse(struct draft *draft, struct error *error, const char *format, ...)
{
    char reason[REASON_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof(reason), format, arguments);
    va_end(arguments);
    free(draft->event->reason);
    draft->event->reason = strdup(reason);
    return draft->event->reason || FAIL_MEMORY(error);
}

bool draft_set_unit(struct draft *draft, const char *unit, double scale, struct error *error)
{
    bool has_unit = unit && *unit;

    free(draft->event->unit);
    draft->event->unit = has_unit ? strdup(unit) : NULL;
    draft->event->scale = scale;
    return !has_unit || draft->event->unit || FAIL_MEMORY(error);
}

/* A sum over only some of the cores or boxes would look like the whole, so it is refused. */
bool draft_finish(struct draft *draft, struct error *error)
{
    if (!draft->unable || draft->event->reason)
        return true;
    if (!draft->able)
        return draft_refuse(draft, error, "%s", draft->reason);
    return draft_refuse(draft, error,
                        "only part of this machine can count it; write %s/%s/ for that part alone "
                        "(on %s, %s)",
                        draft->able->name, strchr(draft->name, '/') ? "..." : draft->name,
                        draft->unable->name, draft->reason);
}
