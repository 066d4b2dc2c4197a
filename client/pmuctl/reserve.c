#include "client/pmuctl/command.h"
#include "client/pmuctl/watch.h"

static bool call(struct context *context, const char *method)
{
    json_auto_t *result = context_call(context, method, NULL);

    return result != NULL;
}

/* The reservation ends with the connection too, so it cannot outlive a pmuctl that is killed. */
static bool run_reserved(struct context *context, struct child *child)
{
    CLEANUP(watch_free) struct watch watch = WATCH_NOTHING;

    if (!call(context, "pmu.reserve") || !watch_signals(&watch, child) ||
        !watch_daemon(&watch, context->pmud) || !child_release(child))
        return false;
    if (watch_next(&watch) == WAKE_END)
        return call(context, "pmu.release");
    complain("the counters are no longer reserved; '%s' runs on", child->name);
    watch_finish(&watch);
    return false;
}

int command_reserve(struct context *context)
{
    struct child child = {0};
    bool succeeded = child_prepare(&child, context->options.words, &context->signals) &&
                     run_reserved(context, &child);

    child_finish(&child);
    return child_exit_status(&child, succeeded);
}
