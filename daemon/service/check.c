#include "daemon/service/run.h"

#include "daemon/helper/privilege.h"
#include "daemon/service/listener.h"
#include "daemon/service/resolve.h"

static bool check_names(const struct config *config, const char *tables, struct error *error)
{
    /* With privilege, finding the PMU's size would take counters from a running daemon. */
    int status = privilege_keep_only(PRIVILEGE_NONE);

    if (status < 0)
        return FAIL(error, ERROR_FAULT, "cannot drop capabilities: %s", strerror(-status));

    struct kernel *kernel = kernel_new(error);
    struct machine *machine = kernel ? machine_new(kernel, error) : NULL;
    struct catalog *catalog = machine ? catalog_new(machine, NULL, tables, error) : NULL;
    bool good = catalog && resolve_check(catalog, config, error);

    catalog_free(catalog);
    machine_free(machine);
    kernel_free(kernel);
    return good;
}

bool run_check(const struct daemon_options *options, struct error *error)
{
    struct config *config = config_load(options->config_path, options->config_required, error);
    gid_t group;
    bool good = config && check_names(config, options->event_tables, error) &&
                listener_find_group(config, &group, error);

    config_free(config);
    return good;
}
