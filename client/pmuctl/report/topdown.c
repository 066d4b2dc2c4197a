#include "client/pmuctl/report/topdown.h"

#include <math.h>
#include <stdio.h>

#include "client/pmuctl/table.h"

#define BAR_WIDTH 30
#define FIRST_LEVEL 4
#define PARTS 2

struct share {
    const char *name;
    /* What it means that this is the largest: the rest of "N% of the slots ...". */
    const char *meaning;
    /* What to count next, and why. */
    const char *events, *purpose;
};

static const struct {
    struct share whole, parts[PARTS];
} shares[FIRST_LEVEL] = {
    {{"topdown-retiring", "do useful work, so only fewer or wider instructions will be faster",
      "ipc,flops", "to see how much each cycle achieves"},
     {{"topdown-light", "retire simple instructions, so only fewer or wider ones will be faster",
       "ipc,flops", "to see how much each cycle achieves"},
      {"topdown-heavy", "retire instructions of many operations, such as divisions or string moves",
       "ipc,flops", "and find those instructions with perf record"}}},
    {{"topdown-bad-speculation", "do work that is thrown away after a wrong guess",
      "topdown-l2,branch,branch-mpki", "to see whether branches are to blame"},
     {{"topdown-mispredicts", "are lost to mispredicted branches", "branch,branch-mpki",
       "and find those branches with perf record"},
      {"topdown-machine-clears", "are lost to flushes, as when threads race for a cache line",
       "page-faults,cache", "and look for shared lines with perf c2c"}}},
    {{"topdown-frontend", "stay empty for want of instructions",
      "topdown-l2,L1-icache-load-misses,iTLB-load-misses", "to see whether the code is too large"},
     {{"topdown-fetch-latency", "wait for code to be fetched",
       "L1-icache-load-misses,iTLB-load-misses", "to see which cache the code overflows"},
      {"topdown-fetch-bandwidth", "wait for code to be decoded", "branch,ipc",
       "to see whether jumps cut the code into short runs"}}},
    {{"topdown-backend", "wait for data or for an execution unit", "topdown-l2,llc-mpki,cache",
      "to see whether memory is to blame"},
     {{"topdown-memory", "wait for caches or memory", "llc-mpki,cache,tlb",
       "to see where the data is missed"},
      {"topdown-core", "wait for an execution unit or an earlier result", "ipc,flops",
       "to see whether arithmetic is the limit"}}},
};

/* The series that differ from its first share only in the share's name. */
struct tree {
    const struct results *results;
    const char *suffix, *cgroup;
};

/* NULL unless it has a total. */
static const struct result_series *find_share(const struct tree *tree, const struct share *share)
{
    char name[128];

    snprintf(name, sizeof(name), "%s%s", share->name, tree->suffix);

    const struct result_series *series = results_find(tree->results, name, tree->cgroup);

    if (!series || series->kind != SERIES_METRIC || !series->total.runs ||
        isnan(series->total.value))
        return NULL;
    return series;
}

/* Whether the series is the first share of a tree that has all four. */
static bool begin_tree(const struct results *results, const struct result_series *series,
                       struct tree *out)
{
    size_t length = strlen(shares->whole.name);

    if (strncmp(series->name, shares->whole.name, length) != 0)
        return false;
    *out = (struct tree){results, series->name + length, series->cgroup};
    for (size_t i = 0; i < FIRST_LEVEL; i++)
        if (!find_share(out, &shares[i].whole))
            return false;
    return true;
}

static bool has_series(const struct tree *tree, const struct result_series *series)
{
    for (size_t i = 0; i < FIRST_LEVEL; i++)
        if (series == find_share(tree, &shares[i].whole) ||
            series == find_share(tree, &shares[i].parts[0]) ||
            series == find_share(tree, &shares[i].parts[1]))
            return true;
    return false;
}

bool topdown_shows(const struct results *results, const struct result_series *series)
{
    struct tree tree;

    for (size_t i = 0; series->kind == SERIES_METRIC && i < results->series_count; i++)
        if (begin_tree(results, &results->series[i], &tree) && has_series(&tree, series))
            return true;
    return false;
}

static void add_row(struct table *table, const char *trunk, const char *branch,
                    const struct result_series *series)
{
    const struct result *total = &series->total;
    CLEANUP(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "%s%s%s", trunk, branch, series->name);
    table_take(table, &text);
    table_printf(table, "%.1f%%", 100 * total->value);
    if (isnan(total->error))
        table_add(table, NULL);
    else
        table_printf(table, "± %.1f", 100 * total->error);
    table_add(table, pmud_status_name(total->status));
    for (long i = lround(BAR_WIDTH * fmin(total->value, 1)); i > 0; i--)
        buffer_append_text(&text, "■");
    table_take(table, &text);
}

static void add_rows(struct table *table, const struct tree *tree, size_t index)
{
    bool is_last = index == FIRST_LEVEL - 1;
    const struct result_series *first = find_share(tree, &shares[index].parts[0]);
    const struct result_series *second = find_share(tree, &shares[index].parts[1]);
    const char *trunk = is_last ? "   " : "│  ";

    add_row(table, "", is_last ? "└─ " : "├─ ", find_share(tree, &shares[index].whole));
    if (first)
        add_row(table, trunk, second ? "├─ " : "└─ ", first);
    if (second)
        add_row(table, trunk, "└─ ", second);
}

static double value_of(const struct tree *tree, const struct share *share)
{
    return find_share(tree, share)->total.value;
}

static void begin_paragraph(struct buffer *text)
{
    if (text->length < 2 || strcmp(text->data + text->length - 2, "\n\n") != 0)
        buffer_append_text(text, "\n");
}

static void print_advice(const struct tree *tree, struct output *output)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    size_t largest = 0;

    for (size_t i = 1; i < FIRST_LEVEL; i++)
        if (value_of(tree, &shares[i].whole) > value_of(tree, &shares[largest].whole))
            largest = i;

    const struct share *share = &shares[largest].whole;
    const struct share *parts = shares[largest].parts;

    buffer_append_text(&text, share->name);
    if (find_share(tree, &parts[0]) && find_share(tree, &parts[1])) {
        share = &parts[value_of(tree, &parts[1]) > value_of(tree, &parts[0])];
        buffer_printf(&text, ", and within it %s", share->name);
    }
    buffer_printf(&text, ": %.0f%% of the slots %s", 100 * value_of(tree, share), share->meaning);
    begin_paragraph(&output->text);
    output_paragraph(output, "largest: ", buffer_text(&text));
    buffer_truncate(&text, 0);
    buffer_printf(&text, "count -e %s %s", share->events, share->purpose);
    output_paragraph(output, "next: ", buffer_text(&text));
}

void topdown_print(const struct results *results, struct output *output)
{
    static const struct table_column columns[] = {
        {"PIPELINE SLOTS", false, 0}, {"SHARE", true, 0}, {"ERROR", true, 0},
        {"STATUS", false, 0},         {"", false, 0},
    };
    struct tree tree;

    for (size_t i = 0; i < results->series_count; i++) {
        if (!begin_tree(results, &results->series[i], &tree))
            continue;

        struct table table = TABLE_OF(columns);

        begin_paragraph(&output->text);
        if (tree.cgroup)
            output_paragraph(output, "In the cgroup ", tree.cgroup);
        for (size_t index = 0; index < FIRST_LEVEL; index++)
            add_rows(&table, &tree, index);
        table_print(&table, output);
        table_free(&table);
        print_advice(&tree, output);
    }
}
