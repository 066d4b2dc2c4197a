#include "daemon/service/daemon.h"

#include "daemon/methods/served_session.h"
#include "daemon/methods/table.h"
#include "daemon/rpc/server.h"
#include "daemon/service/listener.h"
#include "daemon/service/standing.h"

struct daemon {
    struct daemon_options options;
    struct services services;
    /* NULL if the caller brought the socket. */
    struct listener *listener;
    struct server *server;
    struct standing *standing;
    bool serving;
};

static void give_up(struct daemon *daemon, const struct error *error)
{
    if (daemon->options.failed)
        daemon->options.failed(daemon->options.context, error);
}

static void on_notices(void *context, unsigned notices)
{
    static const struct error helper_died = {
        ERROR_FAULT, "the privileged helper has died, so no event can be opened; restart pmud"};
    struct daemon *daemon = context;

    if (notices & KERNEL_NOTICE_HELPER_DIED)
        give_up(daemon, &helper_died);
    else
        sessions_notice(daemon->services.sessions, notices);
}

static void on_loaded(void *context, const struct error *error)
{
    struct daemon *daemon = context;
    const struct daemon_options *options = &daemon->options;

    if (error && !daemon->serving) {
        give_up(daemon, error);
    } else if (error) {
        daemon->services.reload_error = *error;
        if (options->not_reloaded)
            options->not_reloaded(options->context, error);
    } else {
        if (!daemon->serving)
            server_start(daemon->server);
        daemon->serving = true;
        daemon->services.reload_error = (struct error){0};
        if (options->ready)
            options->ready(options->context);
    }
}

static struct config *load_config(const struct daemon_options *options, struct error *error)
{
    if (options->config_path)
        return config_load(options->config_path, options->config_required, error);
    return config_parse("", "", 0, error);
}

static bool start_services(struct daemon *daemon, uv_loop_t *uv, struct error *error)
{
    struct services *parts = &daemon->services;

    parts->loop = loop_new(uv, parts->kernel, on_notices, daemon, error);
    if (parts->loop)
        parts->machine = machine_new(parts->kernel, error);
    if (parts->machine)
        parts->catalog =
            catalog_new(parts->machine, parts->loop, daemon->options.event_tables, error);
    if (parts->catalog)
        parts->scheduler = scheduler_new(parts->loop, parts->kernel, parts->machine, error);
    if (parts->scheduler)
        parts->sessions =
            sessions_new(parts->loop, parts->kernel, parts->machine, parts->scheduler, error);
    if (parts->sessions)
        parts->users = users_new(parts->loop, parts->kernel, error);
    if (parts->users)
        parts->served = served_sessions_new(parts->loop, parts->kernel, error);
    return parts->served;
}

static bool start_server(struct daemon *daemon, uv_loop_t *uv, const struct config *config,
                         struct error *error)
{
    struct services *services = &daemon->services;
    struct service service = methods_service(services);
    int socket = daemon->options.listener;

    if (socket < 0) {
        daemon->listener = listener_new(daemon->options.socket_path, config, error);
        if (!daemon->listener)
            return false;
        socket = listener_socket(daemon->listener);
    }
    daemon->server = server_new(uv, services->loop, services->users, &service, socket, error);
    if (daemon->server)
        daemon->standing = standing_new(services, on_loaded, daemon, error);
    return daemon->standing;
}

static bool start(struct daemon *daemon, uv_loop_t *uv, struct error *error)
{
    struct config *config =
        daemon->options.config ? daemon->options.config : load_config(&daemon->options, error);

    if (config && start_services(daemon, uv, error) && start_server(daemon, uv, config, error))
        return standing_load(daemon->standing, config, error);
    config_free(config);
    return false;
}

struct daemon *daemon_new(uv_loop_t *uv, struct kernel *kernel,
                          const struct daemon_options *options, struct error *error)
{
    struct daemon *daemon = malloc(sizeof(*daemon));

    if (!daemon) {
        config_free(options->config);
        return error_no_memory(error);
    }
    *daemon = (struct daemon){.options = *options, .services = {.kernel = kernel}};
    if (start(daemon, uv, error))
        return daemon;
    daemon_free(daemon);
    return NULL;
}

bool daemon_reload(struct daemon *daemon, struct error *error)
{
    struct config *config = load_config(&daemon->options, error);

    if (config && standing_load(daemon->standing, config, error))
        return true;
    daemon->services.reload_error = *error;
    return false;
}

bool daemon_is_busy(const struct daemon *daemon)
{
    return loop_is_busy(daemon->services.loop);
}

void daemon_free(struct daemon *daemon)
{
    if (!daemon)
        return;
    standing_free(daemon->standing);
    server_free(daemon->server);
    listener_free(daemon->listener);
    served_sessions_free(daemon->services.served);
    users_free(daemon->services.users);
    sessions_free(daemon->services.sessions);
    scheduler_free(daemon->services.scheduler);
    catalog_free(daemon->services.catalog);
    machine_free(daemon->services.machine);
    loop_free(daemon->services.loop);
    free(daemon);
}
