#include "daemon/config/config.h"

#include <errno.h>
#include <stdio.h>

#include "daemon/config/lists.h"
#include "daemon/config/sections.h"

struct config *config_parse(const char *path, const char *bytes, size_t length, struct error *error)
{
    struct source source = {.path = path, .next = bytes, .end = bytes + length, .error = error};
    struct config *config = calloc(1, sizeof(*config));

    if (config)
        config->path = strdup(path);

    bool good = config && config->path ? sections_read(config, &source) : FAIL_MEMORY(error);

    buffer_free(&source.line);
    if (good)
        return config;
    config_free(config);
    return NULL;
}

/* Returns 0 or an errno. It stops just past the limit, since the file may have no end. */
static int read_file(const char *path, struct buffer *out)
{
    FILE *file = fopen(path, "re");
    char block[1024];
    size_t length;

    if (!file)
        return errno;
    while (out->length <= CONFIG_BYTES_MAX && !out->failed &&
           (length = fread(block, 1, sizeof(block), file)))
        buffer_append(out, block, length);

    int status = ferror(file) ? errno : 0;

    fclose(file);
    return out->failed ? ENOMEM : status;
}

static const char *remedy_for(int status)
{
    switch (status) {
    case EACCES:
        return "; the daemon holds no capabilities, even as root, so the modes of the file and its "
               "folders must let its user read it";
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
        return "; check the path of the configuration file";
    default:
        return "";
    }
}

struct config *config_load(const char *path, bool required, struct error *error)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    int status = read_file(path, &bytes);

    if (status && (status != ENOENT || required))
        error_set(error, status == ENOMEM ? ERROR_FAULT : ERROR_INVALID, "%s: cannot read it: %s%s",
                  path, strerror(status), remedy_for(status));
    else if (bytes.length > CONFIG_BYTES_MAX)
        error_set(error, ERROR_INVALID,
                  "%s: the file is larger than %d bytes; check that it is pmud's configuration",
                  path, CONFIG_BYTES_MAX);
    else
        return config_parse(path, buffer_text(&bytes), bytes.length, error);
    return NULL;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->session_count; i++) {
        free(config->sessions[i].name);
        list_free(&config->sessions[i].events);
        list_free(&config->sessions[i].cgroups);
        free(config->sessions[i].cpus);
    }
    for (size_t i = 0; i < config->definition_count; i++) {
        free(config->definitions[i].name);
        list_free(&config->definitions[i].events);
        free(config->definitions[i].expression);
        free(config->definitions[i].unit);
    }
    free(config->sessions);
    free(config->definitions);
    free(config->socket_group);
    free(config->event_tables);
    free(config->path);
    free(config);
}
