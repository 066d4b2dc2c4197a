#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "daemon/service/run.h"
#include "proto/protocol.h"

#define EXIT_USAGE 2

enum action { ACTION_SERVE, ACTION_CHECK, ACTION_HELP, ACTION_VERSION, ACTION_REFUSE };

static const char help[] =
    "Usage: pmud [--socket PATH] [--config FILE] [--check-config]\n"
    "Owns this machine's performance counters, and serves their counts over JSON-RPC.\n"
    "\n"
    "  --socket PATH    where to listen (else $" PROTO_SOCKET_VARIABLE
    ", else " PROTO_SOCKET_DEFAULT ")\n"
    "  --config FILE    the configuration (else " CONFIG_DEFAULT_PATH ", if it exists)\n"
    "  --check-config   check the configuration and exit\n"
    "  -h, --help       show this help\n"
    "  -V, --version    show the version\n"
    "\n"
    "It stays in the foreground and logs to standard error. SIGHUP reloads the\n"
    "configuration, and SIGTERM stops it.\n";

static enum action parse_arguments(int argc, char **argv, struct daemon_options *options)
{
    static const struct option known[] = {
        {"socket", required_argument, NULL, 's'}, {"config", required_argument, NULL, 'c'},
        {"check-config", no_argument, NULL, 'k'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {NULL, 0, NULL, 0},
    };
    enum action action = ACTION_SERVE;

    for (int option; (option = getopt_long(argc, argv, "hV", known, NULL)) != -1;) {
        if (option == 's')
            options->socket_path = optarg;
        else if (option == 'c')
            options->config_path = optarg;
        else if (option == 'k')
            action = ACTION_CHECK;
        else if (option == 'h')
            return ACTION_HELP;
        else if (option == 'V')
            return ACTION_VERSION;
        else
            return ACTION_REFUSE;
    }
    if (optind == argc)
        return action;
    log_line("unexpected argument \"%s\"", argv[optind]);
    return ACTION_REFUSE;
}

static int act(enum action action, const struct daemon_options *options)
{
    struct error error;

    if (action == ACTION_CHECK ? !run_check(options, &error) : !run_daemon(options, &error)) {
        log_line("%s", error.message);
        return EXIT_FAILURE;
    }
    if (action == ACTION_CHECK)
        printf("%s: %s\n", options->config_path,
               access(options->config_path, F_OK) ? "absent, so the defaults apply"
                                                  : "no mistakes found");
    return EXIT_SUCCESS;
}

/* If one were closed, a socket or an event would take its number, and then get the log. */
static bool open_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    struct daemon_options options = {.event_tables = EVENT_TABLES_FOLDER};
    enum action action = parse_arguments(argc, argv, &options);

    if (!open_standard_streams())
        return EXIT_FAILURE;
    if (action == ACTION_REFUSE) {
        log_line("see \"pmud --help\"");
        return EXIT_USAGE;
    }
    if (action == ACTION_HELP || action == ACTION_VERSION) {
        fputs(action == ACTION_HELP ? help : "pmud " PMUD_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    options.socket_path = proto_socket_path(options.socket_path);
    options.config_required = options.config_path;
    if (!options.config_path)
        options.config_path = CONFIG_DEFAULT_PATH;
    return act(action, &options);
}
