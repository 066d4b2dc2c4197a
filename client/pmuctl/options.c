#include "client/pmuctl/options.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "client/pmuctl/table.h"

/* A day, as for a subscription. */
#define MAX_INTERVAL_MS 86400000

static const struct definition {
    char letter;
    bool has_short_form;
    const char *name;
    const char *argument;
    const char *help;
} definitions[] = {
    {'e', true, "events", "LIST", "events, categories and metrics; may be repeated"},
    {'M', false, "metric", "NAME=EXPR", "a metric of your own; may be repeated"},
    {'a', true, "all-cpus", NULL, "count on every CPU"},
    {'C', true, "cpus", "CPUS", "count on these CPUs, such as 0-3,8 or all"},
    {'p', true, "pid", "PID", "count this process, until it ends"},
    {'G', true, "cgroup", "CGROUP", "count cgroups, by path or glob; may be repeated"},
    {'P', false, "pinned", NULL, "never multiplex; fail if the events do not fit"},
    {'b', false, "by", "KEY", "total, cpu, core, package, node or cgroup"},
    {'I', true, "interval", "MS", "show the counts of every MS milliseconds"},
    {'S', false, "sort", "NAME", "sort by this event or metric, or by 'key'"},
    {'m', false, "model", "MODEL", "answer for another CPU, such as arm64 or skylake"},
    {'j', false, "json", NULL, "print JSON, one object a line"},
    {'c', false, "csv", NULL, "print CSV with a heading"},
    {'o', true, "output", "FILE", "write the results to FILE"},
    {'s', false, "socket", "PATH", "else $PMUD_SOCKET, else /run/pmud/pmud.sock"},
    {'h', true, "help", NULL, "print this help"},
    {'V', false, "version", NULL, "print the version"},
};

static bool parse_number(const char *text, unsigned most, unsigned *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);

    *number = (unsigned)value;
    return *text >= '0' && *text <= '9' && !*end && value >= 1 && value <= most;
}

static bool set_pid(struct options *options, const char *text)
{
    unsigned pid;

    if (options->pid || !parse_number(text, INT_MAX, &pid))
        return COMPLAIN("bad process '%s'; give -p one process id, or count several with -G", text);
    options->pid = (pid_t)pid;
    pmud_spec_set_pid(options->spec, options->pid, false);
    return true;
}

static bool set_cpus(struct options *options, const char *cpus)
{
    if (options->cpus)
        return COMPLAIN("-C is given twice; put all the CPUs in one list, such as 0-3,8");
    if (strcmp(cpus, "all") == 0) {
        options->all_cpus = true;
        return true;
    }
    options->cpus = cpus;
    pmud_spec_set_cpus(options->spec, cpus);
    return true;
}

static bool add_events(struct options *options, const char *list)
{
    const char *rest = list;
    size_t length;

    if (!pmud_next_event(&rest, &length))
        return COMPLAIN("-e names no event; 'pmuctl list' shows what there is");
    options->has_events = true;
    pmud_spec_add_events(options->spec, list);
    return true;
}

static bool add_metric(struct options *options, const char *text)
{
    size_t length = strcspn(text, "= {");
    const char *equals = text + length + strspn(text + length, " ");

    if (!length || *equals != '=')
        return COMPLAIN("bad metric '%s'; give --metric NAME=EXPR, as in "
                        "'cpi={cycles}/{instructions}', or name a built-in one with -e",
                        text);

    char *name = strndup(text, length);

    if (!name)
        return COMPLAIN("out of memory");
    options->has_events = true;
    pmud_spec_add_metric(options->spec, name, equals + 1, NULL);
    free(name);
    return true;
}

bool options_add_cgroup(struct options *options, const char *pattern)
{
    if (!*pattern)
        return COMPLAIN("-G names no cgroup; give a path or a glob, such as 'system.slice/*'");
    buffer_printf(&options->cgroups, "%s%s", options->cgroups.length ? ", " : "", pattern);
    pmud_spec_add_cgroup(options->spec, pattern);
    return !options->cgroups.failed || COMPLAIN("out of memory");
}

static bool set_format(struct options *options, enum format format)
{
    if (options->format != FORMAT_TABLE && options->format != format)
        return COMPLAIN("--json and --csv exclude each other; choose one");
    options->format = format;
    return true;
}

static void set_plain(struct options *options, int letter, const char *value)
{
    options->all_cpus |= letter == 'a';
    options->pinned |= letter == 'P';
    options->help |= letter == 'h';
    options->version |= letter == 'V';
    options->sort = letter == 'S' ? value : options->sort;
    options->model = letter == 'm' ? value : options->model;
    options->output = letter == 'o' ? value : options->output;
    options->socket = letter == 's' ? value : options->socket;
    pmud_spec_set_pinned(options->spec, options->pinned);
}

static bool apply(struct options *options, int letter, const char *value)
{
    switch (letter) {
    case 'e':
        return add_events(options, value);
    case 'M':
        return add_metric(options, value);
    case 'C':
        return set_cpus(options, value);
    case 'p':
        return set_pid(options, value);
    case 'G':
        return options_add_cgroup(options, value);
    case 'b':
        options->has_by = true;
        return pmud_by_parse(value, &options->by) ||
               COMPLAIN("bad key '%s'; give --by total, cpu, core, package, node or cgroup", value);
    case 'I':
        return parse_number(value, MAX_INTERVAL_MS, &options->interval_ms) ||
               COMPLAIN("bad interval '%s'; give -I whole milliseconds, from 1 to %d", value,
                        MAX_INTERVAL_MS);
    case 'j':
    case 'c':
        return set_format(options, letter == 'j' ? FORMAT_JSON : FORMAT_CSV);
    default:
        set_plain(options, letter, value);
        return true;
    }
}

static bool accepts(const struct syntax *syntax, const struct definition *definition)
{
    return strchr(syntax->letters, definition->letter) ||
           strchr(OPTIONS_COMMON, definition->letter);
}

struct getopt_tables {
    char shorts[2 * ARRAY_LENGTH(definitions) + 3];
    struct option longs[ARRAY_LENGTH(definitions) + 1];
};

static void fill_tables(struct getopt_tables *tables, const struct syntax *syntax)
{
    char *shorts = stpcpy(tables->shorts, syntax->wraps ? "+:" : ":");
    struct option *longs = tables->longs;

    for (size_t i = 0; i < ARRAY_LENGTH(definitions); i++) {
        const struct definition *option = &definitions[i];

        if (!accepts(syntax, option))
            continue;
        *longs++ = (struct option){option->name, option->argument != NULL, NULL, option->letter};
        if (!option->has_short_form)
            continue;
        *shorts++ = option->letter;
        if (option->argument)
            *shorts++ = ':';
    }
}

/* Within a cluster of short options, getopt has not yet stepped past the word. */
static bool reject(const struct syntax *syntax, int verdict, const char *word, bool stepped)
{
    if (verdict == ':')
        return COMPLAIN("option '%s' needs a value; see '%s --help'", word, syntax->name);
    if (!stepped || strncmp(word, "--", 2) != 0)
        return COMPLAIN("unknown option '-%c'; see '%s --help'", optopt, syntax->name);
    return COMPLAIN("%s option '%s'; see '%s --help'", optopt ? "needless value in" : "unknown",
                    word, syntax->name);
}

bool options_parse(struct options *options, const struct syntax *syntax, int argc, char **argv)
{
    struct getopt_tables tables = {0};
    int letter;

    fill_tables(&tables, syntax);
    optind = 0;
    for (int before = 1; (letter = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) >= 0;
         before = optind) {
        if (letter == ':' || letter == '?')
            return reject(syntax, letter, argv[optind - 1], optind > before);
        if (!apply(options, letter, optarg))
            return false;
    }
    options->words = argv + optind;
    options->word_count = (size_t)(argc - optind);
    if (options->pid && (options->all_cpus || options->cpus || options->cgroups.length))
        return COMPLAIN("-p counts a process wherever it runs; leave out -a, -C and -G");
    return true;
}

void options_describe(const struct syntax *syntax, struct output *output)
{
    static const struct table_column columns[] = {{0}, {0}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < ARRAY_LENGTH(definitions); i++) {
        const struct definition *option = &definitions[i];
        const char short_form[] = {'-', option->letter, ',', '\0'};

        if (!accepts(syntax, option))
            continue;
        table_printf(&table, "  %3s --%s %s", option->has_short_form ? short_form : "",
                     option->name, option->argument ? option->argument : "");
        table_add(&table, option->help);
    }
    buffer_append_text(&output->text, "\nOptions:\n");
    table_print(&table, output);
}

bool options_name_target(const struct options *options)
{
    return options->all_cpus || options->cpus || options->pid || options->cgroups.length;
}

void options_describe_target(const struct options *options, struct buffer *out)
{
    if (options->cgroups.length)
        buffer_printf(out, "cgroup %s%s", options->cgroups.data, options->cpus ? " on " : "");
    if (options->cpus)
        buffer_printf(out, "CPUs %s", options->cpus);
    else if (options->pid)
        buffer_printf(out, "process %d", options->pid);
    else if (!options->cgroups.length)
        buffer_append_text(out, "all CPUs");
}

void options_free(struct options *options)
{
    pmud_spec_free(options->spec);
    buffer_free(&options->cgroups);
}
