#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/lib/request.h"
#include "proto/protocol.h"

/* Linux has it from 6.9 on. */
#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

/* Each buffer holds JSON text, without the brackets of a list or an object. */
struct pmud_spec {
    struct buffer events;
    struct buffer metrics;
    struct buffer cgroups;
    struct buffer cpus;
    /* Arrays of pid_t. */
    struct buffer pids;
    struct buffer tids;
    bool no_inherit;
    bool on_exec;
    bool processes;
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
    buffer_free(&spec->pids);
    buffer_free(&spec->tids);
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
    return proto_next_name(list, length);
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
    buffer_truncate(&spec->pids, 0);
    pmud_spec_add_pid(spec, pid);
    spec->on_exec = on_exec;
}

void pmud_spec_add_pid(struct pmud_spec *spec, pid_t pid)
{
    if (spec)
        buffer_append(&spec->pids, &pid, sizeof(pid));
}

void pmud_spec_add_thread(struct pmud_spec *spec, pid_t tid)
{
    if (spec)
        buffer_append(&spec->tids, &tid, sizeof(tid));
}

void pmud_spec_set_inherit(struct pmud_spec *spec, bool inherit)
{
    if (spec)
        spec->no_inherit = !inherit;
}

void pmud_spec_add_cgroup(struct pmud_spec *spec, const char *pattern)
{
    if (spec)
        add_item(&spec->cgroups, pattern, strlen(pattern));
}

void pmud_spec_set_processes(struct pmud_spec *spec, bool processes)
{
    if (spec)
        spec->processes = processes;
}

void pmud_spec_set_pinned(struct pmud_spec *spec, bool pinned)
{
    if (spec)
        spec->pinned = pinned;
}

static pid_t id_at(const struct buffer *ids, size_t index)
{
    pid_t id;

    memcpy(&id, ids->data + index * sizeof(id), sizeof(id));
    return id;
}

static void append_ids(struct buffer *out, const char *name, const struct buffer *ids)
{
    size_t count = ids->length / sizeof(pid_t);

    if (ids->failed)
        out->failed = true;
    if (!count)
        return;
    buffer_printf(out, ",\"%s\":%s", name, count > 1 ? "[" : "");
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%d", i ? "," : "", id_at(ids, i));
    if (count > 1)
        buffer_append_text(out, "]");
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
    append_ids(out, "pid", &spec->pids);
    append_ids(out, "tid", &spec->tids);
    if (spec->processes)
        buffer_append_text(out, ",\"processes\":true");
    if (spec->on_exec)
        buffer_append_text(out, ",\"on_exec\":true");
    if (spec->no_inherit && (spec->pids.length || spec->tids.length))
        buffer_append_text(out, ",\"inherit\":false");
    buffer_append_text(out, spec->pinned ? ",\"pinned\":true" : "");
}

size_t spec_open_pidfds(const struct pmud_spec *spec, int *pidfds)
{
    const struct buffer *ids = spec->tids.length ? &spec->tids : &spec->pids;
    size_t count = ids->length / sizeof(pid_t);

    errno = E2BIG;
    for (size_t i = 0; i < count && count <= PROTO_PIDFDS_MAX; i++) {
        pidfds[i] =
            (int)syscall(SYS_pidfd_open, id_at(ids, i), spec->tids.length ? PIDFD_THREAD : 0);
        if (pidfds[i] >= 0)
            continue;

        int cause = errno;

        while (i > 0)
            close(pidfds[--i]);
        errno = cause;
        return 0;
    }
    return count <= PROTO_PIDFDS_MAX ? count : 0;
}
