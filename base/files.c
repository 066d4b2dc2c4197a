#include "base/files.h"

#include <ctype.h>
#include <errno.h>

#define READ_BYTES 2000

bool path_climbs(const char *path)
{
    for (const char *dots = strstr(path, ".."); dots; dots = strstr(dots + 1, ".."))
        if ((dots == path || dots[-1] == '/') && (dots[2] == '\0' || dots[2] == '/'))
            return true;
    return false;
}

int file_open(int folder, const char *path, int flags)
{
    int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | flags);

    return descriptor < 0 ? -errno : descriptor;
}

int file_read_descriptor(int descriptor, struct buffer *out)
{
    ssize_t length;

    buffer_truncate(out, 0);
    do {
        if (!buffer_reserve(out, READ_BYTES))
            return -ENOMEM;
        length = read(descriptor, out->data + out->length, out->capacity - out->length - 1);
        if (length < 0)
            return -errno;
        buffer_truncate(out, out->length + (size_t)length);
    } while (length);
    while (out->length && isspace((unsigned char)out->data[out->length - 1]))
        buffer_truncate(out, out->length - 1);
    return 0;
}

int file_read(int folder, const char *path, struct buffer *out)
{
    CLEANUP(close_descriptor) int descriptor = file_open(folder, path, 0);

    buffer_truncate(out, 0);
    return descriptor < 0 ? descriptor : file_read_descriptor(descriptor, out);
}

static int visit_entries(DIR *folder, folder_visitor *visit, void *context)
{
    int status = 0;

    while (status == 0) {
        errno = 0;

        const struct dirent *entry = readdir(folder);

        if (!entry)
            return -errno;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = visit(context, entry);
    }
    return status;
}

int folder_list_descriptor(int descriptor, folder_visitor *visit, void *context)
{
    if (descriptor < 0)
        return descriptor;

    DIR *folder = fdopendir(descriptor);
    int status = folder ? visit_entries(folder, visit, context) : -errno;

    if (folder)
        closedir(folder);
    else
        close(descriptor);
    return status;
}

int folder_list(const char *path, folder_visitor *visit, void *context)
{
    return folder_list_descriptor(file_open(AT_FDCWD, path, O_DIRECTORY), visit, context);
}
