#include "daemon/config/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/array.h"
#include "daemon/config/lists.h"

char *text_unwrap(char *text)
{
    text += strspn(text, " \t\n");

    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", *text) && text[length - 1] == *text) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

/* The value as one line. */
static char *scalar(const struct setting *setting)
{
    for (char *newline = setting->value; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    return text_unwrap(setting->value);
}

static bool copy_scalar(const struct setting *setting, char **out)
{
    *out = strdup(scalar(setting));
    return *out || FAIL_MEMORY(setting->source->error);
}

static bool assign_socket_group(const struct setting *setting)
{
    setting->config->socket_group_line = setting->line;
    return copy_scalar(setting, &setting->config->socket_group);
}

static bool assign_attribution(const struct setting *setting)
{
    const char *text = scalar(setting);

    setting->config->native_cgroups = strcasecmp(text, "native") == 0;
    if (setting->config->native_cgroups || strcasecmp(text, "auto") == 0)
        return true;
    return SOURCE_FAIL(setting->source, setting->line,
                       "attribution is \"%.60s\"; write auto or native", text);
}

/* A relative path begins at the file's own folder. */
static bool assign_event_tables(const struct setting *setting)
{
    struct config *config = setting->config;
    const char *folder = scalar(setting);
    const char *slash = strrchr(config->path, '/');
    int prefix = slash && *folder != '/' ? (int)(slash - config->path) + 1 : 0;

    config->event_tables_line = setting->line;
    if (asprintf(&config->event_tables, "%.*s%s", prefix, config->path, folder) >= 0)
        return true;
    config->event_tables = NULL;
    return FAIL_MEMORY(setting->source->error);
}

static bool add_session(struct config *config, char *name, unsigned line)
{
    if (!ARRAY_RESERVE(config->sessions, config->session_count))
        return false;
    config->sessions[config->session_count] = (struct config_session){.line = line};
    config->sessions[config->session_count++].name = name;
    return true;
}

static struct config_session *session_of(const struct setting *setting)
{
    return &setting->config->sessions[setting->config->session_count - 1];
}

static bool assign_session_events(const struct setting *setting)
{
    return list_parse_events(&session_of(setting)->events, setting->source, setting->line,
                             setting->value);
}

static bool assign_cgroups(const struct setting *setting)
{
    return list_parse_cgroups(&session_of(setting)->cgroups, setting->source, setting->line,
                              setting->value);
}

static bool assign_cpus(const struct setting *setting)
{
    struct config_session *session = session_of(setting);
    const char *text = scalar(setting);
    struct error error;

    if (strcasecmp(text, "all") == 0)
        return true;
    session->cpus = malloc(sizeof(*session->cpus));
    if (!session->cpus)
        return FAIL_MEMORY(setting->source->error);
    if (!cpuset_parse(session->cpus, text, &error))
        return SOURCE_FAIL(setting->source, setting->line, "%s", error.message);
    if (cpuset_count(session->cpus) == 0)
        return SOURCE_FAIL(setting->source, setting->line,
                           "the CPU list is empty; write one like \"0-3,8\", or remove the line");
    return true;
}

static bool assign_pinned(const struct setting *setting)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    const char *text = scalar(setting);

    for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            session_of(setting)->pinned = i % 2;
            return true;
        }
    }
    return SOURCE_FAIL(setting->source, setting->line, "pinned is \"%.60s\"; write yes or no",
                       text);
}

static bool add_definition(struct config *config, char *name, unsigned line)
{
    if (!ARRAY_RESERVE(config->definitions, config->definition_count))
        return false;
    config->definitions[config->definition_count] = (struct config_definition){.line = line};
    config->definitions[config->definition_count++].name = name;
    return true;
}

/* A definition is known by the line of its events or its expression. */
static struct config_definition *definition_of(const struct setting *setting)
{
    struct config *config = setting->config;
    struct config_definition *definition = &config->definitions[config->definition_count - 1];

    definition->line = setting->line;
    return definition;
}

static bool assign_category_events(const struct setting *setting)
{
    return list_parse_events(&definition_of(setting)->events, setting->source, setting->line,
                             setting->value);
}

static bool assign_expression(const struct setting *setting)
{
    return copy_scalar(setting, &definition_of(setting)->expression);
}

static bool assign_unit(const struct setting *setting)
{
    struct config *config = setting->config;

    return copy_scalar(setting, &config->definitions[config->definition_count - 1].unit);
}

const struct section_kind section_kinds[] = {
    {"daemon",
     NULL,
     {{"socket_group", assign_socket_group},
      {"attribution", assign_attribution},
      {"event_tables", assign_event_tables}}},
    {"session",
     add_session,
     {{"events", assign_session_events},
      {"cgroup", assign_cgroups},
      {"cpus", assign_cpus},
      {"pinned", assign_pinned}}},
    {"category", add_definition, {{"events", assign_category_events}}},
    {"metric", add_definition, {{"expr", assign_expression}, {"unit", assign_unit}}},
};
