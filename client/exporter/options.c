#include "client/exporter/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "client/names/kubelet_logs.h"

#define DEFAULT_LISTEN "127.0.0.1:19768"
#define DEFAULT_TIMEOUT_MS 2000
#define MAX_TIMEOUT_MS 600000

enum { FLAG_SOCKET = 256, FLAG_LISTEN, FLAG_SESSION, FLAG_BY, FLAG_TIMEOUT, FLAG_KUBELET_LOGS };

static const struct option FLAGS[] = {
    {"socket", required_argument, NULL, FLAG_SOCKET},
    {"listen", required_argument, NULL, FLAG_LISTEN},
    {"session", required_argument, NULL, FLAG_SESSION},
    {"events", required_argument, NULL, 'e'},
    {"by", required_argument, NULL, FLAG_BY},
    {"timeout", required_argument, NULL, FLAG_TIMEOUT},
    {"kubelet-logs", required_argument, NULL, FLAG_KUBELET_LOGS},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

void options_print_help(void)
{
    printf("Usage: pmud-exporter [OPTION]...\n"
           "Serves pmud's counts to Prometheus, at /metrics. Without --session and -e it exports\n"
           "every standing session, or the category basic if there are none.\n"
           "\n"
           "      --listen HOST:PORT  where to listen (" DEFAULT_LISTEN "); IPv6 as [::1]:PORT;\n"
           "                          port 0 picks a free one\n"
           "      --session NAME      export this standing session; repeats\n"
           "  -e, --events LIST       count these on all CPUs, as session " ADHOC_SESSION
           "; repeats\n"
           "      --by KEY            total, cpu (the default), core, package or node;\n"
           "                          cgroup sessions are always split by cgroup\n"
           "      --kubelet-logs DIR  the folder that holds the kubelet's pods/ and containers/,\n"
           "                          which give pods their names (" KUBELET_LOGS_DEFAULT ")\n"
           "      --socket PATH       the daemon's socket (%s)\n"
           "      --timeout MS        how long a scrape waits for the daemon (%d)\n"
           "  -h, --help              print this help\n"
           "  -V, --version           print the version\n",
           pmud_socket_path(NULL), DEFAULT_TIMEOUT_MS);
}

static bool has_session(const struct options *options, const char *name)
{
    for (size_t i = 0; i < options->session_count; i++)
        if (strcmp(options->sessions[i], name) == 0)
            return true;
    return false;
}

static bool add_session(struct options *options, const char *name, struct error *error)
{
    const char *end = name;

    while (isprint((unsigned char)*end))
        end++;
    if (end == name || *end)
        return FAIL(error, ERROR_INVALID, "--session takes a name from pmud.conf, not '%s'", name);
    if (!has_session(options, name))
        options->sessions[options->session_count++] = name;
    return true;
}

static bool set_by(struct options *options, const char *key, struct error *error)
{
    if (!pmud_by_parse(key, &options->by) || options->by == PMUD_BY_PROCESS)
        return FAIL(error, ERROR_INVALID,
                    "--by takes total, cpu, core, package, node or cgroup, not '%s'", key);
    /* Cgroup sessions are split that way regardless, and the others have no cgroups. */
    if (options->by == PMUD_BY_CGROUP)
        options->by = PMUD_BY_TOTAL;
    return true;
}

static bool set_timeout(struct options *options, const char *text, struct error *error)
{
    char *end = NULL;
    long timeout_ms = strtol(text, &end, 10);

    if (*end || timeout_ms < 1 || timeout_ms > MAX_TIMEOUT_MS)
        return FAIL(error, ERROR_INVALID, "--timeout takes 1 to %d milliseconds, not '%s'",
                    MAX_TIMEOUT_MS, text);
    options->timeout_ms = (int)timeout_ms;
    return true;
}

static bool apply_flag(struct options *options, int flag, const char *word, struct error *error)
{
    switch (flag) {
    case FLAG_SOCKET:
        options->socket_path = optarg;
        return true;
    case FLAG_LISTEN:
        options->listen = optarg;
        return true;
    case FLAG_KUBELET_LOGS:
        options->kubelet_logs = optarg;
        return kubelet_logs_check(optarg, error);
    case FLAG_SESSION:
        return add_session(options, optarg, error);
    case 'e':
        options->event_lists[options->event_list_count++] = optarg;
        return true;
    case FLAG_BY:
        return set_by(options, optarg, error);
    case FLAG_TIMEOUT:
        return set_timeout(options, optarg, error);
    case 'h':
        options->action = ACTION_HELP;
        return true;
    case 'V':
        options->action = ACTION_VERSION;
        return true;
    case ':':
        return FAIL(error, ERROR_INVALID, "%s needs a value; see --help", word);
    default:
        return FAIL(error, ERROR_INVALID, "unknown option '%s'; see --help", word);
    }
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    *options = (struct options){
        .listen = DEFAULT_LISTEN,
        .sessions = calloc((size_t)argc, sizeof(*options->sessions)),
        .event_lists = calloc((size_t)argc, sizeof(*options->event_lists)),
        .by = PMUD_BY_CPU,
        .timeout_ms = DEFAULT_TIMEOUT_MS,
    };
    if (!options->sessions || !options->event_lists)
        return FAIL_MEMORY(error);
    for (int flag, word = 1; (flag = getopt_long(argc, argv, "+:e:hV", FLAGS, NULL)) != -1;
         word = optind)
        if (!apply_flag(options, flag, argv[word], error))
            return false;
    if (optind < argc)
        return FAIL(error, ERROR_INVALID, "unexpected argument '%s'; see --help", argv[optind]);
    if (options->event_list_count && has_session(options, ADHOC_SESSION))
        return FAIL(error, ERROR_INVALID,
                    "-e is exported as session " ADHOC_SESSION "; rename the standing session");
    return true;
}

void options_free(struct options *options)
{
    free(options->sessions);
    free(options->event_lists);
}
