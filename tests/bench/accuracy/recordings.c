#include "tests/bench/accuracy/recordings.h"

#include <dirent.h>
#include <err.h>
#include <math.h>
#include <stdio.h>

#include "base/array.h"

#define COLUMNS (2 + RECORDED_EVENTS)
#define FIELDS_MAX 1024
#define BUSY_CYCLES 3e6

static const char *const column_names[COLUMNS] = {
    "CPU_CLK_UNHALTED.THREAD", "INST_RETIRED.ANY", "L2_RQSTS.MISS",
    "OFFCORE_REQUESTS.DEMAND_DATA_RD", "BR_MISP_RETIRED.ALL_BRANCHES"};

struct row {
    char *line;
    size_t capacity;
    char *fields[FIELDS_MAX];
    size_t count;
};

struct table {
    const char *path;
    struct row cpus, events;
    /* Row after row, each with a count for each heading. */
    double *counts;
    size_t count;
};

/* Returns false at the end of the file. An empty line has no fields. */
static bool read_row(FILE *file, const char *path, struct row *row)
{
    if (getline(&row->line, &row->capacity, file) < 0)
        return false;

    char *rest = row->line + (strncmp(row->line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);

    rest[strcspn(rest, "\r\n")] = 0;
    row->count = 0;
    for (rest = *rest ? rest : NULL; rest; row->count++) {
        if (row->count == FIELDS_MAX)
            errx(EXIT_FAILURE, "%s has more than %d columns", path, FIELDS_MAX);
        row->fields[row->count] = strsep(&rest, ",");
    }
    return true;
}

static void read_table(struct table *table)
{
    FILE *file = fopen(table->path, "re");
    struct row row = {0};

    if (!file)
        err(EXIT_FAILURE, "%s", table->path);
    if (!read_row(file, table->path, &table->cpus) ||
        !read_row(file, table->path, &table->events) || table->cpus.count != table->events.count)
        errx(EXIT_FAILURE, "%s does not begin with a row of CPUs and a row of events", table->path);
    for (size_t line = 3; read_row(file, table->path, &row); line++) {
        if (row.count && row.count != table->cpus.count)
            errx(EXIT_FAILURE, "%s:%zu: %zu counts under %zu headings", table->path, line,
                 row.count, table->cpus.count);
        for (size_t i = 0; i < row.count; i++) {
            char *end;
            double count = strtod(row.fields[i], &end);

            if (*end || !isfinite(count) || count < 0)
                errx(EXIT_FAILURE, "%s:%zu: column %zu is not a count", table->path, line, i + 1);
            if (!ARRAY_RESERVE(table->counts, table->count))
                err(EXIT_FAILURE, "%s", table->path);
            table->counts[table->count++] = count;
        }
    }
    free(row.line);
    fclose(file);
}

static size_t find_column(const struct table *table, const char *cpu, const char *event)
{
    for (size_t i = 0; i < table->cpus.count; i++)
        if (strcmp(table->cpus.fields[i], cpu) == 0 && strcmp(table->events.fields[i], event) == 0)
            return i;
    errx(EXIT_FAILURE, "%s has no %s for %s", table->path, event, cpu);
}

static void add_if_busy(struct recordings *recordings, const struct table *table, const char *cpu)
{
    size_t width = table->cpus.count;
    struct sim_recording recording = {table->count / width, COLUMNS, NULL};
    double cycles = 0;

    recording.counts = calloc(recording.rows + 1, COLUMNS * sizeof(double));
    if (!recording.counts || !ARRAY_RESERVE(recordings->cpus, recordings->count))
        err(EXIT_FAILURE, "%s", table->path);
    for (size_t column = 0; column < COLUMNS; column++) {
        size_t field = find_column(table, cpu, column_names[column]);

        for (size_t row = 0; row < recording.rows; row++)
            recording.counts[row * COLUMNS + column] = table->counts[row * width + field];
    }
    for (size_t row = 0; row < recording.rows; row++)
        cycles += recording.counts[row * COLUMNS];
    if (cycles > BUSY_CYCLES * (double)recording.rows)
        recordings->cpus[recordings->count++] = recording;
    else
        free(recording.counts);
}

static void read_program(struct recordings *recordings, const char *path)
{
    struct table table = {.path = path};
    size_t before = recordings->count;

    read_table(&table);
    for (size_t i = 0; i < table.events.count; i++)
        if (strcmp(table.events.fields[i], column_names[0]) == 0)
            add_if_busy(recordings, &table, table.cpus.fields[i]);
    free(table.cpus.line);
    free(table.events.line);
    free(table.counts);
    if (recordings->count == before)
        warnx("%s is left out: no CPU averages %.0f cycles a row", path, BUSY_CYCLES);
}

static int is_csv(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');

    return entry->d_name[0] != '.' && dot && strcasecmp(dot, ".csv") == 0;
}

struct recordings recordings_read(const char *folder)
{
    struct recordings recordings = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, is_csv, alphasort);

    if (count < 0)
        err(EXIT_FAILURE, "%s", folder);
    for (int i = 0; i < count; i++) {
        CLEANUP(free_pointer) char *path = NULL;

        if (asprintf(&path, "%s/%s", folder, entries[i]->d_name) < 0)
            err(EXIT_FAILURE, "%s", folder);
        read_program(&recordings, path);
        free(entries[i]);
    }
    free(entries);
    if (!recordings.count)
        errx(EXIT_FAILURE, "%s has no .csv file with a busy CPU", folder);
    return recordings;
}

void recordings_free(struct recordings *recordings)
{
    for (size_t i = 0; i < recordings->count; i++)
        free(recordings->cpus[i].counts);
    free(recordings->cpus);
}
