#include "client/pmuctl/options.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>

#include "client/names/kubelet_logs.h"
#include "client/pmuctl/table.h"

/* A day, as for a subscription. */
#define MAX_INTERVAL_MS 86400000

/* An option with a short form is known by that letter. These are the others. */
enum long_option {
    LONG_ONLY = UCHAR_MAX + 1,
    OPTION_ALL_KERNEL,
    OPTION_ALL_USER,
    OPTION_APPEND,
    OPTION_BY,
    OPTION_CSV,
    OPTION_EACH_CGROUP,
    OPTION_EXACT,
    OPTION_INTERVAL_CLEAR,
    OPTION_INTERVAL_COUNT,
    OPTION_JSON,
    OPTION_KUBELET_LOGS,
    OPTION_LOG_FD,
    OPTION_METRIC,
    OPTION_METRIC_ONLY,
    OPTION_MODEL,
    OPTION_NO_BIG_NUM,
    OPTION_NO_CSV_SUMMARY,
    OPTION_PER_CORE,
    OPTION_PER_NODE,
    OPTION_PER_SOCKET,
    OPTION_PER_THREAD,
    OPTION_PINNED,
    OPTION_POST,
    OPTION_PRE,
    OPTION_QUIET,
    OPTION_SOCKET,
    OPTION_SORT,
    OPTION_SUMMARY,
    OPTION_TABLE,
    OPTION_TD_LEVEL,
    OPTION_TIMEOUT,
    OPTION_TOPDOWN,
    OPTION_VERSION,
    /* perf's, for what pmud does in any case. */
    OPTION_IGNORED,
    /* perf's, for what pmud leaves out. */
    OPTION_LEFT_OUT,
};

static const struct definition {
    enum option_set set;
    int id;
    const char *name;
    const char *argument;
    /* NULL for one that the help omits, such as perf's spelling of another. */
    const char *help;
} definitions[] = {
    {OPTIONS_TARGET, 'e', "events", "LIST", "events, categories and metrics; may be repeated"},
    {OPTIONS_TARGET, 'e', "event", "LIST", NULL},
    {OPTIONS_TARGET, 'M', "metrics", "LIST", "metrics and metric groups, as with -e"},
    {OPTIONS_TARGET, OPTION_METRIC, "metric", "NAME=EXPR", "a metric of your own; may be repeated"},
    {OPTIONS_STAT, 'd', "detailed", NULL, "add cache events; -dd and -ddd add more"},
    {OPTIONS_STAT, OPTION_TOPDOWN, "topdown", NULL, "show where the pipeline's slots go"},
    {OPTIONS_STAT, OPTION_TD_LEVEL, "td-level", "N", "the depth of --topdown: 1 or 2"},
    {OPTIONS_STAT, 'n', "null", NULL, "count no event; only time the command"},
    {OPTIONS_STAT, OPTION_ALL_USER, "all-user", NULL, "count only user mode"},
    {OPTIONS_STAT, OPTION_ALL_KERNEL, "all-kernel", NULL, "count only the kernel"},
    {OPTIONS_TARGET, OPTION_PINNED, "pinned", NULL,
     "never multiplex; fail if the events do not fit"},

    {OPTIONS_TARGET, 'a', "all-cpus", NULL, "count on every CPU"},
    {OPTIONS_TARGET, 'C', "cpus", "CPUS", "count on these CPUs, such as 0-3,8 or all"},
    {OPTIONS_TARGET, 'C', "cpu", "CPUS", NULL},
    {OPTIONS_TARGET, 'p', "pid", "PIDS", "count these processes, until they end"},
    {OPTIONS_TARGET, 't', "tid", "TIDS", "count these threads, until they end"},
    {OPTIONS_TARGET, 'i', "no-inherit", NULL, "leave out children and new threads"},
    {OPTIONS_TARGET, 'G', "cgroup", "CGROUPS", "count cgroups, by path or glob; may be repeated"},
    {OPTIONS_STAT, OPTION_EACH_CGROUP, "for-each-cgroup", "LIST",
     "count each cgroup by itself, by path or regex"},

    {OPTIONS_STAT, 'r', "repeat", "N", "show the mean and spread of N runs; 0 for ever"},
    {OPTIONS_STAT, OPTION_EXACT, "exact", NULL, "run the command once for each group of events"},
    {OPTIONS_STAT, 'D', "delay", "MS", "start counting after MS milliseconds"},
    {OPTIONS_STAT, OPTION_TIMEOUT, "timeout", "MS", "stop, and end the command, after MS"},
    {OPTIONS_KEYS, 'I', "interval", "MS", "show the counts of every MS milliseconds"},
    {OPTIONS_KEYS, 'I', "interval-print", "MS", NULL},
    {OPTIONS_REPORT, OPTION_INTERVAL_COUNT, "interval-count", "N", "stop after N intervals"},
    {OPTIONS_REPORT, OPTION_INTERVAL_CLEAR, "interval-clear", NULL,
     "clear the screen for each interval"},
    {OPTIONS_STAT, OPTION_SUMMARY, "summary", NULL, "show the whole run after the intervals"},
    {OPTIONS_STAT, OPTION_NO_CSV_SUMMARY, "no-csv-summary", NULL, NULL},
    {OPTIONS_STAT, OPTION_PRE, "pre", "SCRIPT", "run this shell text before each run"},
    {OPTIONS_STAT, OPTION_POST, "post", "SCRIPT", "run this shell text after each run"},
    {OPTIONS_STAT, 'S', "sync", NULL, "call sync() before each run"},

    {OPTIONS_KEYS, OPTION_BY, "by", "KEY", "cpu, core, package, node, cgroup or process"},
    {OPTIONS_KEYS, 'A', "no-aggr", NULL, "the same as --by cpu"},
    {OPTIONS_KEYS, OPTION_PER_CORE, "per-core", NULL, "the same as --by core"},
    {OPTIONS_KEYS, OPTION_PER_SOCKET, "per-socket", NULL, "the same as --by package"},
    {OPTIONS_KEYS, OPTION_PER_NODE, "per-node", NULL, "the same as --by node"},
    {OPTIONS_STAT, OPTION_PER_THREAD, "per-thread", NULL, "show each thread of -p or -t"},
    {OPTIONS_TOP, OPTION_SORT, "sort", "NAME", "sort by this event or metric, or by 'key'"},
    {OPTIONS_MODEL, OPTION_MODEL, "model", "MODEL",
     "answer for another CPU, such as arm64 or skylake"},

    {OPTIONS_JSON, OPTION_JSON, "json", NULL, "print JSON, one object a line"},
    {OPTIONS_REPORT, OPTION_CSV, "csv", NULL, "print CSV with a heading"},
    {OPTIONS_REPORT, 'x', "field-separator", "SEP", "print perf's fields, with SEP between them"},
    {OPTIONS_REPORT, 'j', "json-output", NULL, "print perf's JSON, one count a line"},
    {OPTIONS_REPORT, OPTION_METRIC_ONLY, "metric-only", NULL,
     "print the metrics without the counts"},
    {OPTIONS_REPORT, 'B', "big-num", NULL, "group a table's digits, as is the default"},
    {OPTIONS_REPORT, OPTION_NO_BIG_NUM, "no-big-num", NULL, "do not group them"},
    {OPTIONS_STAT, OPTION_TABLE, "table", NULL, "list the time of each run of -r"},
    {OPTIONS_STAT, OPTION_QUIET, "quiet", NULL, "print no results"},
    {OPTIONS_REPORT, 'o', "output", "FILE", "write the results to FILE; - is standard output"},
    {OPTIONS_REPORT, OPTION_APPEND, "append", NULL, "add to that file"},
    {OPTIONS_REPORT, OPTION_LOG_FD, "log-fd", "FD", "write the results to this descriptor"},

    {OPTIONS_COMMON, OPTION_KUBELET_LOGS, "kubelet-logs", "DIR",
     "where pods get their names; else " KUBELET_LOGS_DEFAULT},
    {OPTIONS_COMMON, OPTION_SOCKET, "socket", "PATH",
     "else $PMUD_SOCKET, else /run/pmud/pmud.sock"},
    {OPTIONS_COMMON, 'h', "help", NULL, "print this help"},
    {OPTIONS_COMMON, OPTION_VERSION, "version", NULL, "print the version"},

    {OPTIONS_STAT, 'g', "group", NULL, NULL},
    {OPTIONS_STAT, 'v', "verbose", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "bpf-counters", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "hybrid-merge", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "metric-no-group", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "metric-no-merge", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "metric-no-threshold", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "no-metric-only", NULL, NULL},
    {OPTIONS_STAT, OPTION_IGNORED, "scale", NULL, NULL},
};

#define LEFT_OUT_CONTROL 0
#define USE_PERF "use perf for that, as in 'pmuctl reserve -- perf stat ...'"

/* The options of perf stat that have no meaning here, and what to do instead. */
static const struct left_out {
    char letter;
    const char *name;
    const char *advice;
} left_out[] = {
    [LEFT_OUT_CONTROL] =
        {0, "control",
         "counting cannot be switched from outside; use -D for a delay, or open a session "
         "with libpmud"},
    {'b', "bpf-prog", "pmud does not count BPF programs; " USE_PERF},
    {0, "cputype", "name that type's PMU in the event, as in cpu_core/cycles/"},
    {0, "filter", "filters are for tracepoints, which pmud does not count; " USE_PERF},
    {0, "iostat", "name the uncore's I/O events with -e"},
    {0, "no-merge", "name each PMU by itself, as in uncore_imc_0/cas_count_read/"},
    {0, "no-scale",
     "an estimate's unscaled count is `raw` in --json, and --exact needs no scaling"},
    {0, "per-cache", "use --per-core or --per-socket"},
    {0, "per-cluster", "use --per-core or --per-socket"},
    {0, "per-die", "use --per-socket or --per-node"},
    {0, "percore-show-thread", "use --per-core"},
    {0, "smi-cost", "count msr/smi/ and msr/aperf/ with -e"},
    {'T', "transaction", "use -M transaction, if 'pmuctl list' has it"},
};

static bool refuse_left_out(const struct left_out *option)
{
    return COMPLAIN("perf's --%s is left out: %s", option->name, option->advice);
}

static bool parse_number(const char *text, unsigned least, unsigned most, unsigned *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);

    if (*text < '0' || *text > '9' || *end || value < least || value > most)
        return false;
    *number = (unsigned)value;
    return true;
}

static bool set_time(const char *what, const char *option, const char *text, unsigned least,
                     unsigned *ms)
{
    if (!parse_number(text, least, MAX_INTERVAL_MS, ms))
        return COMPLAIN("bad %s '%s'; give %s whole milliseconds, from %u to %d", what, text,
                        option, least, MAX_INTERVAL_MS);
    return true;
}

static bool set_count(const char *option, const char *text, unsigned most, unsigned *count)
{
    if (!parse_number(text, 0, most, count))
        return COMPLAIN("bad number '%s'; give %s a whole one, up to %u", text, option, most);
    return true;
}

static void add_id(struct options *options, pid_t id)
{
    for (size_t i = 0; i < options->id_count; i++) {
        if (options->ids[i] == id)
            return;
    }
    *APPEND(options->ids, options->id_count) = id;
}

/* pidof puts spaces between its pids, and pgrep newlines. */
static bool add_ids(struct options *options, int letter, const char *list)
{
    CLEANUP(free_pointer) char *copy = copy_text(list);
    bool are_threads = letter == 't';
    const char *kind = are_threads ? "thread" : "process";
    char *rest;
    char *word = strtok_r(copy, ", \n", &rest);
    unsigned id;

    if (options->id_count && options->ids_are_threads != are_threads)
        return COMPLAIN("-p and -t exclude each other; choose one");
    options->ids_are_threads = are_threads;
    if (!word)
        return COMPLAIN("-%c names no %s; is it running?", letter, kind);
    for (; word; word = strtok_r(NULL, ", \n", &rest)) {
        if (!parse_number(word, 1, INT_MAX, &id))
            return COMPLAIN("bad %s '%s'; give -%c ids with commas between", kind, word, letter);
        add_id(options, (pid_t)id);
    }
    return true;
}

static bool set_kubelet_logs(struct options *options, const char *folder)
{
    struct error error;

    if (!kubelet_logs_check(folder, &error))
        return COMPLAIN("%s", error.message);
    options->kubelet_logs = folder;
    return true;
}

static bool set_cpus(struct options *options, const char *cpus)
{
    if (options->cpus)
        return COMPLAIN("-C is given twice; put all the CPUs in one list, such as 0-3,8");
    if (strcmp(cpus, "all") == 0)
        options->all_cpus = true;
    else
        options->cpus = cpus;
    return true;
}

static bool add_events(struct options *options, int letter, const char *list)
{
    size_t before = options->events.count;
    size_t length;

    for (const char *name; (name = pmud_next_event(&list, &length));)
        strings_add_part(&options->events, name, length);
    if (options->events.count == before)
        return COMPLAIN("-%c names no event; 'pmuctl list' shows what there is", letter);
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

    char *name = or_exit(strndup(text, length));

    *APPEND(options->metrics, options->metric_count) = (struct own_metric){name, equals + 1};
    strings_add(&options->events, name);
    return true;
}

static bool add_cgroups(struct options *options, const char *list)
{
    CLEANUP(free_pointer) char *copy = copy_text(list);
    struct cgroup_option *option = APPEND(options->cgroup_options, options->cgroup_option_count);
    size_t before = options->cgroups.count;

    *option = (struct cgroup_option){.events_before = options->events.count};
    for (char *rest = copy; rest;) {
        char *path = strsep(&rest, ",");

        path += strspn(path, " ");
        strings_add(&option->paths, path);
        if (*path)
            strings_add(&options->cgroups, path);
    }
    if (options->cgroups.count == before)
        return COMPLAIN("-G names no cgroup; give a path or a glob, such as 'system.slice/*'");
    return true;
}

static bool set_format(struct options *options, enum format format)
{
    if (options->format != FORMAT_TABLE && options->format != format)
        return COMPLAIN("--json, --csv, -j and -x exclude one another; choose one");
    options->format = format;
    return true;
}

static bool set_separator(struct options *options, const char *separator)
{
    if (!*separator)
        return COMPLAIN("the separator is empty; write it as in -x, or -x ';'");
    options->separator = strcmp(separator, "\\t") == 0 ? "\t" : separator;
    return set_format(options, FORMAT_PERF_CSV);
}

static bool set_mode(struct options *options, enum event_mode mode)
{
    if (options->mode != MODE_ALL && options->mode != mode)
        return COMPLAIN("--all-user and --all-kernel exclude each other; leave both out to count "
                        "both modes");
    options->mode = mode;
    return true;
}

static bool set_key(struct options *options, const char *name)
{
    options->has_by = true;
    if (!pmud_by_parse(name, &options->by))
        return COMPLAIN(
            "bad key '%s'; give --by total, cpu, core, package, node, cgroup or process", name);
    return true;
}

/* The options that only set a flag. NULL for the others. */
static bool *flag_of(struct options *options, int id)
{
    switch (id) {
    case 'a':
        return &options->all_cpus;
    case 'h':
        return &options->help;
    case 'i':
        return &options->no_inherit;
    case 'n':
        return &options->no_events;
    case 'S':
        return &options->sync;
    case OPTION_APPEND:
        return &options->append;
    case OPTION_EXACT:
        return &options->exact;
    case OPTION_INTERVAL_CLEAR:
        return &options->clear_screen;
    case OPTION_METRIC_ONLY:
        return &options->metrics_only;
    case OPTION_NO_BIG_NUM:
        return &options->no_big_numbers;
    case OPTION_NO_CSV_SUMMARY:
        return &options->no_summary_label;
    case OPTION_PER_THREAD:
        return &options->per_thread;
    case OPTION_PINNED:
        return &options->pinned;
    case OPTION_QUIET:
        return &options->quiet;
    case OPTION_SUMMARY:
        return &options->summary;
    case OPTION_TABLE:
        return &options->list_runs;
    case OPTION_TOPDOWN:
        return &options->topdown;
    case OPTION_VERSION:
        return &options->version;
    default:
        return NULL;
    }
}

/* The options that only keep their text. NULL for the others. */
static const char **text_of(struct options *options, int id)
{
    switch (id) {
    case 'o':
        return &options->output;
    case OPTION_EACH_CGROUP:
        return &options->each_cgroup;
    case OPTION_MODEL:
        return &options->model;
    case OPTION_POST:
        return &options->post;
    case OPTION_PRE:
        return &options->pre;
    case OPTION_SOCKET:
        return &options->socket;
    case OPTION_SORT:
        return &options->sort;
    default:
        return NULL;
    }
}

static bool apply(struct options *options, int id, const char *value)
{
    bool *flag = flag_of(options, id);
    const char **text = text_of(options, id);

    switch (id) {
    case 'e':
    case 'M':
        return add_events(options, id, value);
    case OPTION_KUBELET_LOGS:
        return set_kubelet_logs(options, value);
    case OPTION_METRIC:
        return add_metric(options, value);
    case 'd':
        options->detail++;
        return true;
    case OPTION_TD_LEVEL:
        if (!set_count("--td-level", value, 2, &options->topdown_level))
            return false;
        /* As in perf, 0 is the deepest. */
        if (options->topdown_level == 0)
            options->topdown_level = 2;
        return true;
    case OPTION_ALL_USER:
        return set_mode(options, MODE_USER);
    case OPTION_ALL_KERNEL:
        return set_mode(options, MODE_KERNEL);
    case 'C':
        return set_cpus(options, value);
    case 'p':
    case 't':
        return add_ids(options, id, value);
    case 'G':
        return add_cgroups(options, value);
    case 'r':
        return set_count("-r", value, INT_MAX, &options->repeats);
    case 'D':
        if (strcmp(value, "-1") == 0)
            return refuse_left_out(&left_out[LEFT_OUT_CONTROL]);
        return set_time("delay", "-D", value, 0, &options->delay_ms);
    case OPTION_TIMEOUT:
        return set_time("timeout", "--timeout", value, 0, &options->timeout_ms);
    case 'I':
        return set_time("interval", "-I", value, 1, &options->interval_ms);
    case OPTION_INTERVAL_COUNT:
        return set_count("--interval-count", value, INT_MAX, &options->interval_count);
    case OPTION_BY:
        return set_key(options, value);
    case 'A':
        return set_key(options, "cpu");
    case OPTION_PER_CORE:
        return set_key(options, "core");
    case OPTION_PER_SOCKET:
        return set_key(options, "package");
    case OPTION_PER_NODE:
        return set_key(options, "node");
    case OPTION_JSON:
        return set_format(options, FORMAT_JSON);
    case OPTION_CSV:
        return set_format(options, FORMAT_CSV);
    case 'j':
        return set_format(options, FORMAT_PERF_JSON);
    case 'x':
        return set_separator(options, value);
    case 'B':
        options->no_big_numbers = false;
        return true;
    case OPTION_LOG_FD:
        return set_count("--log-fd", value, INT_MAX, &options->log_fd);
    case 'g':
    case 'v':
    case OPTION_IGNORED:
        return true;
    default:
        assert(flag || text);
        if (flag)
            *flag = true;
        else
            *text = value;
        return true;
    }
}

static bool accepts(const struct syntax *syntax, enum option_set set)
{
    return set == OPTIONS_COMMON || syntax->option_sets & set;
}

struct getopt_tables {
    char shorts[2 * ARRAY_LENGTH(definitions) + 3];
    struct option longs[ARRAY_LENGTH(definitions) + ARRAY_LENGTH(left_out) + 1];
};

static void fill_tables(struct getopt_tables *tables, const struct syntax *syntax)
{
    char *shorts = stpcpy(tables->shorts, syntax->wraps ? "+:" : ":");
    struct option *longs = tables->longs;

    for (size_t i = 0; i < ARRAY_LENGTH(definitions); i++) {
        const struct definition *option = &definitions[i];

        if (!accepts(syntax, option->set))
            continue;
        *longs++ = (struct option){option->name, option->argument != NULL, NULL, option->id};
        if (option->id >= LONG_ONLY)
            continue;
        *shorts++ = (char)option->id;
        if (option->argument)
            *shorts++ = ':';
    }
    for (int i = 0; accepts(syntax, OPTIONS_STAT) && i < (int)ARRAY_LENGTH(left_out); i++)
        *longs++ = (struct option){left_out[i].name, optional_argument, NULL, OPTION_LEFT_OUT + i};
}

static bool refuse_short(const struct syntax *syntax, int letter)
{
    for (size_t i = 0; accepts(syntax, OPTIONS_STAT) && i < ARRAY_LENGTH(left_out); i++) {
        if (left_out[i].letter == letter)
            return refuse_left_out(&left_out[i]);
    }
    return COMPLAIN("unknown option '-%c'; see '%s --help'", letter, syntax->name);
}

static bool refuse_long(const struct syntax *syntax, const char *word)
{
    return COMPLAIN("%s option '%s'; see '%s --help'", optopt ? "needless value in" : "unknown",
                    word, syntax->name);
}

static bool check_conflicts(const struct options *options)
{
    if (options->output && options->log_fd)
        return COMPLAIN("-o and --log-fd exclude each other; choose one");
    if (options->interval_count && !options->interval_ms)
        return COMPLAIN("--interval-count counts the intervals of -I; add that");
    return true;
}

bool options_parse(struct options *options, const struct syntax *syntax, int argc, char **argv)
{
    struct getopt_tables tables = {0};
    int word = 1;
    int id;

    fill_tables(&tables, syntax);
    optind = 0;
    while ((id = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) >= 0) {
        /* Within a cluster of short options, getopt has not yet stepped past the word. */
        bool is_long = optind > word && strncmp(argv[optind - 1], "--", 2) == 0;

        if (id == ':')
            return COMPLAIN("option '%s' needs a value; see '%s --help'", argv[optind - 1],
                            syntax->name);
        if (id == '?')
            return is_long ? refuse_long(syntax, argv[optind - 1]) : refuse_short(syntax, optopt);
        if (id >= OPTION_LEFT_OUT)
            return refuse_left_out(&left_out[id - OPTION_LEFT_OUT]);
        if (!apply(options, id, optarg))
            return false;
        word = optind;
    }
    options->words = argv + optind;
    options->word_count = (size_t)(argc - optind);
    options->words_are_literal = optind > word;
    return check_conflicts(options);
}

void options_describe(const struct syntax *syntax, struct output *output)
{
    static const struct table_column columns[] = {{0}, {0}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < ARRAY_LENGTH(definitions); i++) {
        const struct definition *option = &definitions[i];
        const char short_form[] = {'-', (char)option->id, ',', '\0'};

        if (!option->help || !accepts(syntax, option->set))
            continue;
        table_printf(&table, "  %3s --%s %s", option->id < LONG_ONLY ? short_form : "",
                     option->name, option->argument ? option->argument : "");
        table_add(&table, option->help);
    }
    buffer_append_text(&output->text, "\nOptions:\n");
    table_print(&table, output);
}

/* Whether the text has the name whole, as a name of its own or in braces, with any modifiers. */
static bool mentions(const char *text, const char *name)
{
    for (const char *at = text; (at = strcasestr(at, name)); at++) {
        if ((at == text || strchr("{, ", at[-1])) && strchr("}:, ", at[strlen(name)]))
            return true;
    }
    return false;
}

static void mark_mentioned(const struct options *options, const char *text, bool *needed)
{
    for (size_t i = 0; i < options->metric_count; i++) {
        if (!needed[i] && mentions(text, options->metrics[i].name)) {
            needed[i] = true;
            mark_mentioned(options, options->metrics[i].expression, needed);
        }
    }
}

bool *options_needed_metrics(const struct options *options, const struct strings *names)
{
    bool *needed = or_exit(calloc(options->metric_count + 1, sizeof(*needed)));

    for (size_t i = 0; i < names->count; i++)
        mark_mentioned(options, names->items[i], needed);
    return needed;
}

void options_set_events(const struct options *options, const struct strings *names,
                        struct pmud_spec *spec)
{
    CLEANUP(free_pointer) bool *needed = options_needed_metrics(options, names);

    for (size_t i = 0; i < names->count; i++)
        pmud_spec_add_events(spec, names->items[i]);
    for (size_t i = 0; i < options->metric_count; i++) {
        if (needed[i])
            pmud_spec_add_metric(spec, options->metrics[i].name, options->metrics[i].expression,
                                 NULL);
    }
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < options->metric_count; i++)
        free(options->metrics[i].name);
    free(options->metrics);
    for (size_t i = 0; i < options->cgroup_option_count; i++)
        strings_free(&options->cgroup_options[i].paths);
    free(options->cgroup_options);
    strings_free(&options->cgroups);
    strings_free(&options->events);
    free(options->ids);
}
