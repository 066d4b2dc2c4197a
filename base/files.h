/* Reading the kernel's own file systems. Calls return a negative errno on failure. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"

/* CLEANUP(close_descriptor) closes a descriptor, unless negative, when it leaves its scope. */
static inline void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

/* Whether a step of the path is "..". */
bool path_climbs(const char *path);

/* `folder` is a descriptor or AT_FDCWD. Opens for reading. */
int file_open(int folder, const char *path, int flags);
/* These replace the buffer's contents with the file's, less any white space at the end. */
int file_read_descriptor(int descriptor, struct buffer *out);
int file_read(int folder, const char *path, struct buffer *out);

/* Returns 0 to go on. Anything else ends the listing and becomes its result. */
typedef int folder_visitor(void *context, const struct dirent *entry);

/* These visit every entry but "." and "..". The first closes the descriptor, or passes on an error.
 */
int folder_list_descriptor(int descriptor, folder_visitor *visit, void *context);
int folder_list(const char *path, folder_visitor *visit, void *context);
