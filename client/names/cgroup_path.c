/*
 * A pod and a container, under each cgroup driver. QOS is absent for guaranteed pods. kind puts all
 * of this below kubelet.slice or kubelet, and begins the slices' names with "kubelet-".
 *
 *     cgroupfs  kubepods/QOS/podUID/[crio-]ID
 *     systemd   kubepods.slice/kubepods-QOS.slice/kubepods-QOS-podUID.slice/RUNTIME-ID.scope
 *     mixed     system.slice/containerd.service/kubepods-QOS-podUID.slice:cri-containerd:ID
 *
 * The last is what a runtime that uses cgroupfs makes of a kubelet that uses systemd, as in k3s.
 */
#include "client/names/cgroup_path.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

/* Copies the path's first component, and returns what follows it. */
static const char *take_component(const char *path, char name[NAME_MAX + 1])
{
    size_t length = strcspn(path, "/");

    snprintf(name, NAME_MAX + 1, "%.*s", (int)length, path);
    return path + length + strspn(path + length, "/");
}

static void copy_until(char to[NAME_MAX + 1], const char *text, const char *ends)
{
    snprintf(to, NAME_MAX + 1, "%.*s", (int)strcspn(text, ends), text);
}

static void parse_pod_slice(struct cgroup_path *path, const char *name)
{
    const char *last_colon = strrchr(name, ':');

    copy_until(path->uid, strstr(name, "-pod") + strlen("-pod"), ".");
    /* In a slice's name a dash stands for a level, so the kubelet replaces those of the uid. */
    for (char *underscore = path->uid; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    if (last_colon)
        copy_until(path->container_id, last_colon + 1, "");
}

static bool parse_container(struct cgroup_path *path, const char *name)
{
    const char *last_dash = strrchr(name, '-');

    /* CRI-O's monitor bears its container's id, but is no part of it. */
    if (!*name || matches("crio-conmon-*", name))
        return false;
    copy_until(path->container_id, last_dash ? last_dash + 1 : name, ".");
    return true;
}

static bool parse_pod(struct cgroup_path *path, const char *rest)
{
    char name[NAME_MAX + 1];
    bool below_kubepods = false;

    while (*rest && !path->uid[0]) {
        rest = take_component(rest, name);
        if (matches("*kubepods*-pod?*.slice*", name))
            parse_pod_slice(path, name);
        else if (below_kubepods && matches("pod?*", name))
            copy_until(path->uid, name + strlen("pod"), "");
        else if (strcmp(name, "kubepods") == 0)
            below_kubepods = true;
    }
    if (!path->uid[0])
        return false;

    const char *below_container = take_component(rest, name);

    path->rest = rest;
    if (!path->container_id[0] && parse_container(path, name))
        path->rest = below_container;
    return true;
}

/* Only slices lie above the host's own units. That leaves out those of containers and of users. */
static const char *find_unit(const char *cgroup)
{
    static const char *const kinds[] = {"?*.service", "?*.scope", "?*.slice",
                                        "?*.socket",  "?*.mount", "?*.swap"};
    char name[NAME_MAX + 1];

    for (const char *rest; *(rest = take_component(cgroup, name)); cgroup = rest) {
        if (!matches("*.slice", name))
            return "";
    }
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        if (matches(kinds[i], name))
            return cgroup;
    }
    return "";
}

void cgroup_path_parse(struct cgroup_path *path, const char *cgroup)
{
    *path = (struct cgroup_path){.rest = "", .unit = ""};
    if (!parse_pod(path, cgroup))
        path->unit = find_unit(cgroup);
}
