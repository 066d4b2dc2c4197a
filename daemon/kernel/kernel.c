#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "daemon/kernel/attribution.h"
#include "daemon/kernel/plans.h"
#include "daemon/kernel/state.h"

static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    /* If this is refused, the daemon lives within the soft limit. */
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

struct kernel *kernel_new(struct error *error)
{
    struct kernel *kernel = calloc(1, sizeof(*kernel));

    if (!kernel)
        return error_no_memory(error);
    raise_descriptor_limit();
    if (helper_start(&kernel->helper, error)) {
        if (notices_open(&kernel->notices, kernel->helper.channel, error))
            return kernel;
        helper_stop(&kernel->helper);
    }
    free(kernel);
    return NULL;
}

void kernel_free(struct kernel *kernel)
{
    if (!kernel)
        return;
    kernel_attribution_stop(kernel);
    lingering_free(&kernel->lingering);
    notices_close(&kernel->notices);
    helper_stop(&kernel->helper);
    buffer_free(&kernel->cgroup_root);
    free(kernel);
}

void kernel_close(struct kernel *kernel, kernel_handle handle)
{
    if (handle < 0)
        return;

    int planned_cpu = lingering_cpu_of(&kernel->lingering, handle);

    if (planned_cpu >= 0) {
        plans_remove_event(kernel, planned_cpu, handle);
        lingering_add(&kernel->lingering, handle, kernel_now(kernel));
    }
    close(handle);
    kernel->handle_count--;
}

size_t kernel_descriptor_limit(struct kernel *kernel)
{
    struct rlimit limit = {0};

    (void)kernel;
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur < INT32_MAX ? (size_t)limit.rlim_cur : INT32_MAX;
}

size_t kernel_handle_count(struct kernel *kernel)
{
    return kernel->handle_count;
}

enum privilege kernel_privilege(struct kernel *kernel)
{
    return kernel->helper.privilege;
}

int kernel_read_file(struct kernel *kernel, const char *path, struct buffer *out)
{
    (void)kernel;
    return path_climbs(path) ? -ENOENT : file_read(AT_FDCWD, path, out);
}

struct name_listing {
    kernel_name_visitor *visit;
    void *context;
};

static int visit_name(void *context, const struct dirent *entry)
{
    const struct name_listing *listing = context;

    return listing->visit(listing->context, entry->d_name);
}

int kernel_list_folder(struct kernel *kernel, const char *path, kernel_name_visitor *visit,
                       void *context)
{
    struct name_listing listing = {visit, context};

    (void)kernel;
    return path_climbs(path) ? -ENOENT : folder_list(path, visit_name, &listing);
}
