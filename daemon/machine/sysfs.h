/* Reads sysfs. A container may hide any part of it, so a missing file is no failure. */
#pragma once

#include "base/cpuset.h"
#include "daemon/kernel/kernel.h"

enum lookup { LOOKUP_FAILED, LOOKUP_MISSING, LOOKUP_FOUND };

/* Returns false, with the error set, to end the visit. */
typedef bool name_visitor(void *context, const char *name, struct error *error);

/* A missing file leaves `out` empty. */
PRINTF_LIKE(4, 5)
enum lookup sysfs_read(struct kernel *kernel, struct buffer *out, struct error *error,
                       const char *format, ...);
/* These two leave `out` alone if the file is missing or holds something else. */
PRINTF_LIKE(4, 5)
enum lookup sysfs_read_number(struct kernel *kernel, long *out, struct error *error,
                              const char *format, ...);
PRINTF_LIKE(4, 5)
enum lookup sysfs_read_cpus(struct kernel *kernel, struct cpuset *out, struct error *error,
                            const char *format, ...);
/* Visits the entries in the order of their names. */
PRINTF_LIKE(5, 6)
enum lookup sysfs_list(struct kernel *kernel, name_visitor *visit, void *context,
                       struct error *error, const char *format, ...);
