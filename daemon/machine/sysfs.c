#include "daemon/machine/sysfs.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

#define FORMAT_PATH(path, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(path, sizeof(path), format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

/* The files of an offline CPU give ENODEV. */
static enum lookup lookup_of(int status, const char *path, struct error *error)
{
    if (status >= 0)
        return LOOKUP_FOUND;
    if (status == -ENOENT || status == -ENOTDIR || status == -EACCES || status == -ENODEV)
        return LOOKUP_MISSING;
    error_set(error, status == -EMFILE || status == -ENFILE ? ERROR_LIMIT : ERROR_FAULT,
              "cannot read %s: %s", path, strerror(-status));
    return LOOKUP_FAILED;
}

static enum lookup read_path(struct kernel *kernel, const char *path, struct buffer *out,
                             struct error *error)
{
    enum lookup found = lookup_of(kernel_read_file(kernel, path, out), path, error);

    if (found != LOOKUP_FOUND)
        buffer_truncate(out, 0);
    return found;
}

enum lookup sysfs_read(struct kernel *kernel, struct buffer *out, struct error *error,
                       const char *format, ...)
{
    char path[PATH_MAX];

    FORMAT_PATH(path, format);
    return read_path(kernel, path, out, error);
}

enum lookup sysfs_read_number(struct kernel *kernel, long *out, struct error *error,
                              const char *format, ...)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    char path[PATH_MAX];
    char *end;

    FORMAT_PATH(path, format);
    if (read_path(kernel, path, &text, error) == LOOKUP_FAILED)
        return LOOKUP_FAILED;

    long number = strtol(buffer_text(&text), &end, 10);

    if (!text.length || *end || number < 0 || number > INT_MAX)
        return LOOKUP_MISSING;
    *out = number;
    return LOOKUP_FOUND;
}

enum lookup sysfs_read_cpus(struct kernel *kernel, struct cpuset *out, struct error *error,
                            const char *format, ...)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    char path[PATH_MAX];
    struct cpuset cpus = {0};
    struct error malformed;

    FORMAT_PATH(path, format);

    enum lookup found = read_path(kernel, path, &text, error);

    if (found != LOOKUP_FOUND)
        return found;
    /* An unset nohz_full reads "(null)". */
    if (!cpuset_parse(&cpus, buffer_text(&text), &malformed))
        return LOOKUP_MISSING;
    *out = cpus;
    return LOOKUP_FOUND;
}

struct names {
    char **items;
    size_t count;
};

static void names_free(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

static int collect(void *context, const char *name)
{
    struct names *names = context;

    if (!ARRAY_RESERVE(names->items, names->count))
        return -ENOMEM;
    names->items[names->count] = strdup(name);
    return names->items[names->count++] ? 0 : -ENOMEM;
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

enum lookup sysfs_list(struct kernel *kernel, name_visitor *visit, void *context,
                       struct error *error, const char *format, ...)
{
    CLEANUP(names_free) struct names names = {0};
    char path[PATH_MAX];

    FORMAT_PATH(path, format);

    enum lookup found = lookup_of(kernel_list_folder(kernel, path, collect, &names), path, error);

    if (found != LOOKUP_FOUND || !names.count)
        return found;
    qsort(names.items, names.count, sizeof(*names.items), compare_names);
    for (size_t i = 0; visit && i < names.count; i++)
        if (!visit(context, names.items[i], error))
            return LOOKUP_FAILED;
    return LOOKUP_FOUND;
}
