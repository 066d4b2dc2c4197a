/* The tree of files that stands for /sys and /proc. */
#include <errno.h>

#include "tests/sim/kernel/path.h"
#include "tests/sim/kernel/state.h"

struct file {
    const char *name;
    /* NULL for a folder. */
    const char *text;
    struct file *children;
    struct file *next;
};

/* Where a folder holds the entry of that name; it points to NULL if there is none. */
static struct file **find_entry(struct file **entries, const char *name, size_t length)
{
    while (*entries && !path_name_is(name, length, (*entries)->name))
        entries = &(*entries)->next;
    return entries;
}

static struct file **find_path(struct kernel *sim, const char *path, bool create)
{
    struct file **folder = &sim->files;
    struct file **entry = NULL;

    for (size_t length; (length = path_next_name(&path)); path += length) {
        entry = find_entry(folder, path, length);
        if (!*entry && !create)
            return NULL;
        if (!*entry) {
            struct file *file = arena_allocate(&sim->arena, sizeof(*file));

            *file = (struct file){arena_copy_text(&sim->arena, path, length), .next = *folder};
            *(entry = folder) = file;
        }
        folder = &(*entry)->children;
    }
    return entry;
}

void sim_set_file(struct kernel *sim, const char *path, const char *text)
{
    struct file **entry = find_path(sim, path, text != NULL);

    if (entry && !text)
        *entry = (*entry)->next;
    else if (entry && (!(*entry)->text || strcmp((*entry)->text, text) != 0))
        (*entry)->text = arena_copy_text(&sim->arena, text, strlen(text));
}

static int begin_file_call(struct kernel *sim, const char *path, const struct file **out)
{
    struct file **entry = find_path(sim, path, false);
    int status = sim_begin_call(sim);

    if (status < 0 || !entry)
        return status < 0 ? status : -ENOENT;
    *out = *entry;
    return 0;
}

int kernel_read_file(struct kernel *kernel, const char *path, struct buffer *out)
{
    const struct file *file = NULL;
    int status = begin_file_call(kernel, path, &file);

    buffer_truncate(out, 0);
    if (status < 0 || !file->text)
        return status < 0 ? status : -EISDIR;

    size_t length = strlen(file->text);

    while (length && strchr(" \t\n", file->text[length - 1]))
        length--;
    if (strcmp(path, "/proc/stat") == 0)
        sim_format_cpu_times(kernel, out);
    buffer_append(out, file->text, length);
    return out->failed ? -ENOMEM : 0;
}

int kernel_list_folder(struct kernel *kernel, const char *path, kernel_name_visitor *visit,
                       void *context)
{
    const struct file *file = NULL;
    int status = begin_file_call(kernel, path, &file);

    if (status < 0 || file->text)
        return status < 0 ? status : -ENOTDIR;
    for (file = file->children; file && status == 0; file = file->next)
        status = visit(context, file->name);
    return status;
}
