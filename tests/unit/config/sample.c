#include "tests/unit/config/sample.h"

#include <stdio.h>

#include "tests/support/suite.h"

static void outline_list(const struct config_list *list, const char *key, struct buffer *out)
{
    if (list->count)
        buffer_printf(out, " %s=", key);
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(out, "<%s>", list->items[i]);
}

static void outline_session(const struct config_session *session, struct buffer *out)
{
    buffer_printf(out, "[%s]", session->name);
    outline_list(&session->events, "events", out);
    outline_list(&session->cgroups, "cgroup", out);
    if (session->cpus) {
        buffer_append_text(out, " cpus=");
        cpuset_format(session->cpus, out);
    }
    buffer_append_text(out, session->pinned ? " pinned" : "");
}

static void outline(const struct config *config, struct buffer *out)
{
    if (config->socket_group)
        buffer_printf(out, "group=<%s>", config->socket_group);
    for (size_t i = 0; i < config->session_count; i++)
        outline_session(&config->sessions[i], out);
    for (size_t i = 0; i < config->definition_count; i++) {
        const struct config_definition *definition = &config->definitions[i];

        buffer_printf(out, "(%s)", definition->name);
        outline_list(&definition->events, "events", out);
        if (definition->expression)
            buffer_printf(out, " expr=<%s>", definition->expression);
    }
}

struct config *parse_good(const char *text)
{
    struct error error = {0};
    struct config *config = config_parse("pmud.conf", text, strlen(text), &error);

    ck_assert_msg(config, "%s", error.message);
    return config;
}

void assert_reads_as(const char *text, const char *expected)
{
    CLEANUP(buffer_free) struct buffer found = {0};
    struct config *config = parse_good(text);

    outline(config, &found);
    config_free(config);
    ck_assert_str_eq(buffer_text(&found), expected);
}

void assert_refused(const char *bytes, size_t length, unsigned line, const char *words)
{
    struct error error;
    char place[32];

    snprintf(place, sizeof(place), "pmud.conf:%u: ", line);
    ck_assert_ptr_null(config_parse("pmud.conf", bytes, length, &error));
    ck_assert_int_eq(error.kind, ERROR_INVALID);
    ck_assert_msg(strncmp(error.message, place, strlen(place)) == 0 && strstr(error.message, words),
                  "expected %s... %s, but got %s", place, words, error.message);
}
