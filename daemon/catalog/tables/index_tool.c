/*
 * Usage: index-event-tables FOLDER >INDEX
 *
 * The build runs it, for the index that it installs. It has each name once, in a section for all
 * the tables that have it.
 */
#include <err.h>
#include <stdio.h>

#include "daemon/catalog/tables/name_index.h"

static void need(bool succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "out of memory");
}

/* An object from each name to its tables, with spaces between. One table's sections are adjacent.
 */
static json_t *gather_tables(char *lines)
{
    json_t *names = json_object();
    const char *table = "";

    for (const char *line; (line = strsep(&lines, "\n")) && *line;) {
        const char *tables = json_string_value(json_object_get(names, line));
        const char *last = tables ? strrchr(tables, ' ') + 1 : "";

        if (strncmp(line, "= ", 2) == 0)
            table = line + 2;
        else if (strcmp(last, table) != 0)
            need(json_object_set_new(names, line,
                                     json_sprintf("%s %s", tables ? tables : "", table)) == 0);
    }
    return names;
}

/* An object from each list of tables to an array of its names. */
static json_t *gather_sections(json_t *names)
{
    json_t *sections = json_object();
    const char *name;
    json_t *tables;

    json_object_foreach (names, name, tables) {
        const char *heading = json_string_value(tables);

        if (!json_object_get(sections, heading))
            need(json_object_set_new(sections, heading, json_array()) == 0);
        need(json_array_append_new(json_object_get(sections, heading), json_string(name)) == 0);
    }
    return sections;
}

static void print_sections(json_t *sections)
{
    const char *tables;
    json_t *names;

    json_object_foreach (sections, tables, names) {
        printf("=%s\n", tables);
        for (size_t i = 0; i < json_array_size(names); i++)
            puts(json_string_value(json_array_get(names, i)));
    }
}

int main(int argc, char **argv)
{
    struct index_builder builder;

    if (argc != 2)
        errx(EXIT_FAILURE, "give one folder like perf's pmu-events/arch");
    need(index_builder_init(&builder, argv[1]));
    while (!builder.finished)
        need(index_builder_step(&builder));
    if (!builder.index.length)
        errx(EXIT_FAILURE, "%s holds no tables; give a folder like perf's pmu-events/arch",
             argv[1]);

    json_t *names = gather_tables(builder.index.data);
    json_t *sections = gather_sections(names);

    print_sections(sections);
    json_decref(sections);
    json_decref(names);
    index_builder_free(&builder);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the index");
    return EXIT_SUCCESS;
}
