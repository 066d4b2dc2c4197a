#include "client/names/cgroup_names.h"

#include "base/buffer.h"
#include "client/names/cgroup_path.h"

/* As much of a container's id as crictl shows. */
#define SHORT_ID_LENGTH 13

static const char *member(const json_t *answer, const char *name)
{
    return json_string_value(json_object_get(answer, name));
}

static void set_member(json_t *answer, const char *name, const char *text)
{
    if (*text)
        json_object_set_new(answer, name, json_string_nocheck(text));
}

/* A pod's sandbox has no log, so it stays without a container's name. */
static void set_display(json_t *answer, const struct cgroup_path *path)
{
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%s/%s", member(answer, "namespace"), member(answer, "pod"));
    if (member(answer, "container"))
        buffer_printf(&text, "/%s", member(answer, "container"));
    else if (path->container_id[0])
        buffer_printf(&text, "/%.*s", SHORT_ID_LENGTH, path->container_id);
    if (path->rest[0])
        buffer_printf(&text, "/%s", path->rest);
    set_member(answer, "display", buffer_text(&text));
}

/* Adds what can be known now. An answer is complete when the logs could add nothing more. */
static void improve(struct cgroup_names *names, const char *cgroup, json_t *answer)
{
    struct cgroup_path path;

    cgroup_path_parse(&path, cgroup);
    set_member(answer, "unit", path.unit);
    set_member(answer, "uid", path.uid);
    if (!path.uid[0]) {
        json_object_set(answer, "complete", json_true());
        return;
    }
    if (!names->logs.pods_by_uid)
        kubelet_logs_read(&names->logs,
                          names->kubelet_logs ? names->kubelet_logs : KUBELET_LOGS_DEFAULT);
    json_object_update(answer, kubelet_logs_pod(&names->logs, path.uid));
    if (path.container_id[0])
        json_object_update(answer, kubelet_logs_container(&names->logs, path.container_id));
    if (!member(answer, "namespace") || !member(answer, "pod"))
        return;
    set_display(answer, &path);
    if (!path.container_id[0] || member(answer, "container"))
        json_object_set(answer, "complete", json_true());
}

void cgroup_names_begin_round(struct cgroup_names *names)
{
    kubelet_logs_free(&names->logs);
    json_decref(names->last_round);
    names->last_round = names->this_round;
    names->this_round = json_object();
}

/* Without memory it is NULL, in which jansson finds nothing. */
static const json_t *find_answer(struct cgroup_names *names, const char *cgroup)
{
    json_t *answer = json_object_get(names->this_round, cgroup);

    if (answer)
        return answer;
    answer = json_incref(json_object_get(names->last_round, cgroup));
    if (!answer)
        answer = json_object();
    if (!json_object_get(answer, "complete"))
        improve(names, cgroup, answer);
    return json_object_set_new_nocheck(names->this_round, cgroup, answer) == 0 ? answer : NULL;
}

struct cgroup_name cgroup_names_find(struct cgroup_names *names, const char *cgroup)
{
    const json_t *answer = find_answer(names, cgroup);
    const char *display = member(answer, "display");

    return (struct cgroup_name){
        .namespace = member(answer, "namespace"),
        .pod = member(answer, "pod"),
        .uid = member(answer, "uid"),
        .container = member(answer, "container"),
        .unit = member(answer, "unit"),
        .display = display ? display : cgroup,
    };
}

bool cgroup_names_was_asked(const struct cgroup_names *names, const char *cgroup)
{
    return json_object_get(names->this_round, cgroup) != NULL;
}

void cgroup_names_free(struct cgroup_names *names)
{
    kubelet_logs_free(&names->logs);
    json_decref(names->this_round);
    json_decref(names->last_round);
    names->this_round = names->last_round = NULL;
}
