#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "client/pmuctl/command.h"

#ifndef HAVE_TOP
int command_top(struct context *context)
{
    (void)context;
    complain("this pmuctl was built without ncursesw; use 'pmuctl stat -I 1000 --by cpu'");
    return EXIT_USAGE;
}
#endif

static const struct command {
    struct syntax syntax;
    const char *words;
    size_t least_words;
    size_t most_words;
    int (*run)(struct context *context);
    const char *summary;
    const char *details;
} commands[] = {
    {{"pmuctl stat", OPTIONS_TARGET | OPTIONS_KEYS | OPTIONS_REPORT | OPTIONS_JSON | OPTIONS_STAT,
      true},
     "[-- COMMAND...]",
     0,
     SIZE_MAX,
     command_stat,
     "count events for a command, a process, cgroups or CPUs",
     "Counts COMMAND and its children from exec to exit, and exits with its status.\n"
     "With -a, -C, -p or -G, counts that target while COMMAND runs. With no COMMAND,\n"
     "counts until Ctrl-C, on every CPU by default. The default events are 'basic'.\n"
     "With a COMMAND, the table goes to standard error. Options are as in perf stat.\n"},
    {{"pmuctl top", OPTIONS_TARGET | OPTIONS_KEYS | OPTIONS_TOP, false},
     "[SESSION]",
     0,
     1,
     command_top,
     "watch rates live, by CPU or by cgroup",
     "Shows a standing SESSION, or counts by itself ('basic' and 'ipc' by default).\n"
     "Left and Right choose the column to sort by, r reverses, b groups CPUs another\n"
     "way, Up, Down, PgUp, PgDn, Home and End scroll, and q quits.\n"},
    {{"pmuctl read", OPTIONS_KEYS | OPTIONS_REPORT | OPTIONS_JSON, false},
     "SESSION",
     1,
     1,
     command_read,
     "print a standing session's counts",
     "Prints the counts since SESSION began or, with -I, those of each interval until\n"
     "Ctrl-C. 'pmuctl status' lists the sessions.\n"},
    {{"pmuctl list", OPTIONS_MODEL | OPTIONS_JSON, false},
     "[events | categories | metrics] [PATTERN]",
     0,
     2,
     command_list,
     "list what can be counted",
     "Lists names and what they mean, and says why any cannot be counted. PATTERN is\n"
     "a part of a name, or a glob.\n"},
    {{"pmuctl explain", OPTIONS_MODEL | OPTIONS_JSON, false},
     "NAME...",
     1,
     SIZE_MAX,
     command_explain,
     "show how names are encoded and grouped",
     "Shows what each NAME becomes: perf's type and config, the counters that it may\n"
     "use, and the groups that the events would form.\n"},
    {{"pmuctl status", OPTIONS_JSON, false},
     "",
     0,
     0,
     command_status,
     "show the daemon, its PMUs and its sessions",
     "Shows the daemon, the machine's PMUs, and the sessions that you may see.\n"},
    {{"pmuctl doctor", OPTIONS_JSON, false},
     "",
     0,
     0,
     command_doctor,
     "find out why something cannot be counted",
     "Checks the socket, the daemon and the machine, and gives the cause and the\n"
     "remedy of each problem. Exits with 1 if any is an error.\n"},
    {{"pmuctl selftest", OPTIONS_JSON, false},
     "",
     0,
     0,
     command_selftest,
     "check that this machine's counts are right",
     "Counts a known loop for about ten seconds, exactly and multiplexed, and says\n"
     "what it could not check. Exits with 1 if a check fails or no hardware event\n"
     "counts. As root, it also checks a cgroup.\n"},
    {{"pmuctl reserve", OPTIONS_COMMON, true},
     "-- COMMAND...",
     1,
     SIZE_MAX,
     command_reserve,
     "lend the hardware counters to a profiler",
     "Frees all hardware counters while COMMAND runs, and exits with its status.\n"
     "For example: pmuctl reserve -- perf record -a sleep 10\n"},
    {{"pmuctl call", OPTIONS_JSON, false},
     "METHOD [PARAMS]",
     1,
     2,
     command_call,
     "call any JSON-RPC method",
     "Calls METHOD with PARAMS, a JSON object, and prints the result as JSON.\n"
     "For example: pmuctl call session.read '{\"session\":\"basic\"}'\n"},
};

static const struct syntax top_level = {"pmuctl", OPTIONS_COMMON, true};

static const char *name_of(const struct command *command)
{
    return strchr(command->syntax.name, ' ') + 1;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        if (strcmp(name, name_of(&commands[i])) == 0)
            return &commands[i];
    }
    if (strcmp(name, "record") == 0 || strcmp(name, "report") == 0)
        complain("pmud counts events and takes no samples; use perf for that, as in 'pmuctl "
                 "reserve -- perf record ...'");
    else
        complain("unknown command '%s'; 'pmuctl --help' lists the commands", name);
    return NULL;
}

static void describe_all(struct output *output)
{
    static const struct table_column columns[] = {{0}, {0}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    buffer_append_text(&output->text, "Usage: pmuctl COMMAND [OPTION...]\n\n"
                                      "Counts CPU events through pmud.\n\nCommands:\n");
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        table_printf(&table, "  %s", name_of(&commands[i]));
        table_add(&table, commands[i].summary);
    }
    table_print(&table, output);
    options_describe(&top_level, output);
    buffer_append_text(&output->text, "\n'pmuctl COMMAND --help' says more about each.\n");
}

/* `command` may be NULL. */
static int describe(struct context *context, const struct command *command)
{
    struct output *output = &context->output;

    if (context->options.version) {
        buffer_append_text(&output->text, "pmuctl " PMUD_VERSION "\n");
    } else if (command) {
        buffer_printf(&output->text, "Usage: %s [OPTION...]%s%s\n\n%s", command->syntax.name,
                      *command->words ? " " : "", command->words, command->details);
        options_describe(&command->syntax, output);
    } else {
        describe_all(output);
    }
    return EXIT_SUCCESS;
}

static bool check_words(const struct command *command, const struct options *options)
{
    if (options->word_count < command->least_words)
        return COMPLAIN("an argument is missing; write '%s %s'", command->syntax.name,
                        command->words);
    if (options->word_count > command->most_words)
        return COMPLAIN("'%s' is one argument too many; see '%s --help'",
                        options->words[command->most_words], command->syntax.name);
    return true;
}

static int run_command(struct context *context)
{
    struct options *options = &context->options;
    const struct command *command = find_command(options->words[0]);

    if (!command ||
        !options_parse(options, &command->syntax, (int)options->word_count, options->words))
        return EXIT_USAGE;
    if (options->help || options->version)
        return describe(context, command);
    return check_words(command, options) ? command->run(context) : EXIT_USAGE;
}

static int run(struct context *context, int argc, char **argv)
{
    struct options *options = &context->options;

    if (!options_parse(options, &top_level, argc, argv))
        return EXIT_USAGE;
    if (options->word_count > 0 && strcmp(options->words[0], "help") == 0) {
        options->help = true;
        options->words++;
        options->word_count--;
    }
    if (options->word_count > 0)
        return run_command(context);
    if (options->help || options->version)
        return describe(context, NULL);
    complain("no command; try 'pmuctl stat', or 'pmuctl --help' for the others");
    return EXIT_USAGE;
}

/* Otherwise the daemon's socket could take a closed one's number, and be sent our results. */
static void occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
}

int main(int argc, char **argv)
{
    struct context context = {.options = OPTIONS_DEFAULT, .output = OUTPUT_STANDARD};
    sigset_t write_signals;

    occupy_standard_descriptors();
    setlocale(LC_CTYPE, "");
    /* A failed write must be reported, and must not abandon a command that is still running. */
    sigemptyset(&write_signals);
    sigaddset(&write_signals, SIGPIPE);
    sigaddset(&write_signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &write_signals, &context.signals.mask);
    /* While SIGCHLD is ignored, the kernel throws a child's status away. */
    context.signals.on_child = signal(SIGCHLD, SIG_DFL);

    int status = run(&context, argc, argv);

    if (!output_close(&context.output) && status == EXIT_SUCCESS)
        status = EXIT_FAILURE;
    pmud_disconnect(context.pmud);
    options_free(&context.options);
    return status;
}
