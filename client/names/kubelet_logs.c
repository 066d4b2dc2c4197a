/*
 * The kubelet keeps these, and no name in them can hold an underscore:
 *
 *     pods/NAMESPACE_POD_UID/
 *     containers/POD_NAMESPACE_CONTAINER-ID.log -> /var/log/pods/NAMESPACE_POD_UID/CONTAINER/0.log
 *
 * Recent kubelets open pods/ only to root's group, which may also read every log. The links say
 * the same to anyone, once a pod has had a container.
 */
#include "client/names/kubelet_logs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"

/* A link's name is cut to 255 bytes, so an id may lack its end. Containers go by this much. */
#define ID_KEY_LENGTH 12
#define ID_LEAST_LENGTH 6

typedef void entry_reader(struct kubelet_logs *logs, int folder, char *name);

/* Names need not be UTF-8 here. Whoever shows them escapes them. */
static json_t *new_names(const char *namespace, const char *pod, const char *container)
{
    json_t *names = json_object();

    json_object_set_new(names, "namespace", json_string_nocheck(namespace));
    json_object_set_new(names, "pod", json_string_nocheck(pod));
    if (container)
        json_object_set_new(names, "container", json_string_nocheck(container));
    return names;
}

/* Cuts the text in two at the last of these bytes, and returns the second part or NULL. */
static char *split_last(char *text, char separator)
{
    char *found = strrchr(text, separator);

    if (!found)
        return NULL;
    *found = '\0';
    return found + 1;
}

static void read_pod(struct kubelet_logs *logs, int folder, char *name)
{
    char *uid = split_last(name, '_');
    const char *namespace = strsep(&name, "_");

    (void)folder;
    if (uid && name)
        json_object_set_new_nocheck(logs->pods_by_uid, uid, new_names(namespace, name, NULL));
}

static void read_link_target(struct kubelet_logs *logs, int folder, const char *name)
{
    char target[PATH_MAX] = "";

    if (readlinkat(folder, name, target, sizeof(target) - 1) < 0)
        return;
    /* The file, and the container's folder. */
    split_last(target, '/');
    split_last(target, '/');

    char *pod_folder = split_last(target, '/');

    if (pod_folder)
        read_pod(logs, folder, pod_folder);
}

static void read_container(struct kubelet_logs *logs, int folder, char *name)
{
    read_link_target(logs, folder, name);
    split_last(name, '.');

    char *id = split_last(name, '-');
    const char *container = split_last(name, '_');
    const char *namespace = split_last(name, '_');

    if (id && namespace)
        json_object_setn_new_nocheck(logs->containers_by_id, id, strnlen(id, ID_KEY_LENGTH),
                                     new_names(namespace, name, container));
}

static void read_folder(struct kubelet_logs *logs, const char *parent, const char *name,
                        entry_reader *read_entry)
{
    CLEANUP(buffer_free) struct buffer path = {0};

    buffer_printf(&path, "%s/%s", parent, name);

    DIR *folder = opendir(buffer_text(&path));

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char copy[NAME_MAX + 1];

        snprintf(copy, sizeof(copy), "%s", entry->d_name);
        read_entry(logs, dirfd(folder), copy);
    }
    closedir(folder);
}

bool kubelet_logs_check(const char *folder, struct error *error)
{
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (descriptor < 0)
        return FAIL(error, ERROR_INVALID,
                    "cannot use '%.200s' for --kubelet-logs: %s; name the folder that holds pods/ "
                    "and containers/",
                    folder, strerror(errno));
    close(descriptor);
    return true;
}

void kubelet_logs_read(struct kubelet_logs *logs, const char *folder)
{
    *logs = (struct kubelet_logs){json_object(), json_object()};
    read_folder(logs, folder, "pods", read_pod);
    read_folder(logs, folder, "containers", read_container);
}

void kubelet_logs_free(struct kubelet_logs *logs)
{
    json_decref(logs->pods_by_uid);
    json_decref(logs->containers_by_id);
    *logs = (struct kubelet_logs){0};
}

json_t *kubelet_logs_pod(const struct kubelet_logs *logs, const char *uid)
{
    return json_object_get(logs->pods_by_uid, uid);
}

json_t *kubelet_logs_container(const struct kubelet_logs *logs, const char *id)
{
    size_t length = strnlen(id, ID_KEY_LENGTH);
    json_t *names = json_object_getn(logs->containers_by_id, id, length);

    while (!names && length-- > ID_LEAST_LENGTH)
        names = json_object_getn(logs->containers_by_id, id, length);
    return names;
}
