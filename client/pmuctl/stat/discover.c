#include "client/pmuctl/stat/discover.h"

#include <dirent.h>
#include <regex.h>
#include <stdio.h>

#include "client/pmuctl/cgroup_mount.h"

/* With one of these anywhere in the list, perf takes every item for a regular expression. */
#define REGEX_CHARACTERS "{}[]()|*+?^$"

static int is_child_folder(const struct dirent *entry)
{
    return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
           strcmp(entry->d_name, "..") != 0;
}

/* A folder that is gone or closed to this user has no children. */
static void list_folders(const char *path, struct strings *names)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_child_folder, versionsort);

    for (int i = 0; i < count; i++) {
        strings_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

static void list_descendants(struct buffer *folder, size_t root_length, struct strings *paths)
{
    CLEANUP(strings_free) struct strings children = {0};
    size_t length = folder->length;

    list_folders(buffer_text(folder), &children);
    for (size_t i = 0; i < children.count; i++) {
        buffer_printf(folder, "/%s", children.items[i]);
        or_exit(folder->failed ? NULL : folder->data);
        strings_add(paths, folder->data + root_length + 1);
        list_descendants(folder, root_length, paths);
        buffer_truncate(folder, length);
    }
}

static bool list_all_cgroups(struct strings *paths)
{
    CLEANUP(buffer_free) struct buffer root = {0};

    if (!append_cgroup_mount(&root) || root.failed)
        return COMPLAIN("cgroup v2 is not mounted here, so there is nothing to match; give paths, "
                        "or a glob with -G and --by cgroup");
    strings_add(paths, "/");
    list_descendants(&root, root.length, paths);
    return true;
}

static bool mark_matches(const char *expression, const struct strings *all, bool *matched)
{
    regex_t regex;
    char problem[128];
    int status = regcomp(&regex, *expression ? expression : "^/$", REG_NOSUB);

    if (status) {
        regerror(status, &regex, problem, sizeof(problem));
        return COMPLAIN("'%s' is not a regular expression: %s", expression, problem);
    }
    for (size_t i = 0; i < all->count; i++) {
        if (regexec(&regex, all->items[i], 0, NULL, 0) == 0)
            matched[i] = true;
    }
    regfree(&regex);
    return true;
}

static bool match_cgroups(char *list, struct strings *paths)
{
    CLEANUP(strings_free) struct strings all = {0};

    if (!list_all_cgroups(&all))
        return false;

    CLEANUP(free_pointer) bool *matched = or_exit(calloc(all.count, sizeof(*matched)));

    while (list) {
        if (!mark_matches(strsep(&list, ","), &all, matched))
            return false;
    }
    for (size_t i = 0; i < all.count; i++) {
        if (matched[i])
            strings_add(paths, all.items[i]);
    }
    return true;
}

bool discover_cgroups(const char *list, struct strings *paths)
{
    CLEANUP(free_pointer) char *copy = copy_text(list);

    if (strpbrk(list, REGEX_CHARACTERS)) {
        if (!match_cgroups(copy, paths))
            return false;
        if (!paths->count)
            return COMPLAIN("no cgroup matches '%s'; it is a basic regular expression, and paths "
                            "have no leading slash",
                            list);
        return true;
    }
    for (char *rest = copy; rest;) {
        char *path = strsep(&rest, ",");

        path += strspn(path, "/");
        for (char *end = strchr(path, '\0'); end > path && end[-1] == '/';)
            *--end = '\0';
        if (!strings_has(paths, *path ? path : "/"))
            strings_add(paths, *path ? path : "/");
    }
    return true;
}

static void add_thread(const char *id, struct result_key **threads, size_t *count)
{
    char path[64];
    char name[64] = "";

    snprintf(path, sizeof(path), "/proc/%.16s/comm", id);

    FILE *file = fopen(path, "re");

    if (file) {
        size_t length = fread(name, 1, sizeof(name) - 1, file);

        name[length ? length - 1 : 0] = '\0';
        fclose(file);
    }

    struct result_key *thread = append_item(threads, count, sizeof(*thread));

    *thread = (struct result_key){copy_text(id), copy_text(name), 1};
}

bool discover_threads(const struct options *options, struct result_key **threads, size_t *count)
{
    for (size_t i = 0; i < options->id_count; i++) {
        CLEANUP(strings_free) struct strings ids = {0};
        char text[32];

        if (options->ids_are_threads) {
            snprintf(text, sizeof(text), "%d", options->ids[i]);
            add_thread(text, threads, count);
            continue;
        }
        snprintf(text, sizeof(text), "/proc/%d/task", options->ids[i]);
        list_folders(text, &ids);
        if (!ids.count)
            return COMPLAIN(
                "there is no running process %d; give the pid of one that has not ended",
                options->ids[i]);
        for (size_t j = 0; j < ids.count; j++)
            add_thread(ids.items[j], threads, count);
    }
    return true;
}
