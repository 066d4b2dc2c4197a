#include "client/lib/request.h"

/* Each buffer holds JSON text, without the brackets of a list or an object. */
struct pmud_spec {
    struct buffer events;
    struct buffer metrics;
    struct buffer cgroups;
    struct buffer cpus;
    bool has_pid;
    pid_t pid;
    bool on_exec;
    bool pinned;
};

struct pmud_spec *pmud_spec_new(void)
{
    return calloc(1, sizeof(struct pmud_spec));
}

void pmud_spec_free(struct pmud_spec *spec)
{
    if (!spec)
        return;
    buffer_free(&spec->events);
    buffer_free(&spec->metrics);
    buffer_free(&spec->cgroups);
    buffer_free(&spec->cpus);
    free(spec);
}

static void add_item(struct buffer *list, const char *text, size_t length)
{
    if (list->length)
        buffer_append_text(list, ",");
    append_quoted(list, text, length);
}

const char *pmud_next_event(const char **list, size_t *length)
{
    const char *name = *list + strspn(*list, ", \t\r\n");
    const char *end = name;

    for (bool in_terms = false; *end && (in_terms || *end != ','); end++) {
        if (*end == '/')
            in_terms = !in_terms;
    }
    *list = end;
    while (end > name && strchr(" \t\r\n", end[-1]))
        end--;
    *length = (size_t)(end - name);
    return *length ? name : NULL;
}

void pmud_spec_add_events(struct pmud_spec *spec, const char *list)
{
    size_t length;

    for (const char *name; spec && (name = pmud_next_event(&list, &length));)
        add_item(&spec->events, name, length);
}

void pmud_spec_add_metric(struct pmud_spec *spec, const char *name, const char *expression,
                          const char *unit)
{
    if (!spec)
        return;
    add_item(&spec->metrics, name, strlen(name));
    buffer_append_text(&spec->metrics, ":{\"expr\":");
    append_quoted(&spec->metrics, expression, strlen(expression));
    if (unit) {
        buffer_append_text(&spec->metrics, ",\"unit\":");
        append_quoted(&spec->metrics, unit, strlen(unit));
    }
    buffer_append_text(&spec->metrics, "}");
}

void pmud_spec_set_cpus(struct pmud_spec *spec, const char *cpus)
{
    if (!spec)
        return;
    buffer_truncate(&spec->cpus, 0);
    if (cpus)
        add_item(&spec->cpus, cpus, strlen(cpus));
}

void pmud_spec_set_pid(struct pmud_spec *spec, pid_t pid, bool on_exec)
{
    if (!spec)
        return;
    spec->has_pid = true;
    spec->pid = pid;
    spec->on_exec = on_exec;
}

void pmud_spec_add_cgroup(struct pmud_spec *spec, const char *pattern)
{
    if (spec)
        add_item(&spec->cgroups, pattern, strlen(pattern));
}

void pmud_spec_set_pinned(struct pmud_spec *spec, bool pinned)
{
    if (spec)
        spec->pinned = pinned;
}

void append_spec(struct buffer *out, const struct pmud_spec *spec)
{
    if (!spec || spec->events.failed || spec->metrics.failed || spec->cgroups.failed ||
        spec->cpus.failed) {
        out->failed = true;
        return;
    }
    buffer_printf(out, "{\"events\":[%s]", buffer_text(&spec->events));
    if (spec->metrics.length)
        buffer_printf(out, ",\"metrics\":{%s}", spec->metrics.data);
    if (spec->cpus.length)
        buffer_printf(out, ",\"cpus\":%s", spec->cpus.data);
    if (spec->cgroups.length)
        buffer_printf(out, ",\"cgroup\":[%s]", spec->cgroups.data);
    if (spec->has_pid)
        buffer_printf(out, ",\"pid\":%d%s", spec->pid, spec->on_exec ? ",\"on_exec\":true" : "");
    buffer_append_text(out, spec->pinned ? ",\"pinned\":true}" : "}");
}
