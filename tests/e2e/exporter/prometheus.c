#include "tests/e2e/exporter/prometheus.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void replace_all(struct buffer *text, const char *old, const char *replacement)
{
    struct buffer result = {0};
    const char *rest = buffer_text(text);

    for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old)) {
        buffer_append(&result, rest, (size_t)(found - rest));
        buffer_append_text(&result, replacement);
    }
    buffer_append_text(&result, rest);
    buffer_free(text);
    *text = result;
}

static void write_config(const char *path, const struct bridge *bridges, size_t count)
{
    CLEANUP(free_pointer) char *example = e2e_read_file(MONITORING "/prometheus/prometheus.yml");
    CLEANUP(buffer_free) struct buffer config = {0};
    CLEANUP(buffer_free) struct buffer targets = {0};

    for (size_t i = 0; i < count; i++)
        buffer_printf(&targets, "%s\"127.0.0.1:%u\"", i ? ", " : "", bridges[i].server.port);
    buffer_append_text(&config, example);
    e2e_assert_holds(example, "\"127.0.0.1:19768\"");
    replace_all(&config, "\"127.0.0.1:19768\"", buffer_text(&targets));
    replace_all(&config, "15s", "500ms");
    replace_all(&config, "- recording-", "- " MONITORING "/prometheus/recording-");
    replace_all(&config, "- alerting-", "- " MONITORING "/prometheus/alerting-");
    e2e_write_file(path, buffer_text(&config));
}

void prometheus_start(struct prometheus *prometheus, const char *folder,
                      const struct bridge *bridges, size_t count)
{
    char config[PATH_MAX];
    char data[PATH_MAX];

    snprintf(config, sizeof(config), "%s/prometheus.yml", folder);
    snprintf(data, sizeof(data), "%s/data", folder);
    write_config(config, bridges, count);
    e2e_spawn(&prometheus->process,
              E2E_ARGV("prometheus", "--web.listen-address=127.0.0.1:0", "--config.file", config,
                       "--storage.tsdb.path", data),
              NULL, NULL);
    prometheus->server = (struct http_server){
        .port = await_port(&prometheus->process, "\"Listening on\" address=127.0.0.1:")};
    E2E_AWAIT(strstr(e2e_peek(&prometheus->process)->err, "Server is ready"));
}

void prometheus_stop(struct prometheus *prometheus)
{
    e2e_process_free(&prometheus->process);
}

json_t *prometheus_query(const struct prometheus *prometheus, const char *query)
{
    CLEANUP(buffer_free) struct buffer path = {0};
    CLEANUP(http_reply_free) struct http_reply reply = {0};

    buffer_append_text(&path, "/api/v1/query?query=");
    for (const char *byte = query; *byte; byte++)
        buffer_printf(&path, "%%%02X", (unsigned char)*byte);
    http_get(prometheus->server, buffer_text(&path), "", &reply);
    ck_assert_msg(reply.status == 200, "%s: %s", query, reply.body.data);

    json_auto_t *answer = json_loads(reply.body.data, 0, NULL);

    return json_incref(E2E_GET(answer, "data", "result"));
}

double prometheus_value(const struct prometheus *prometheus, const char *query, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, query);
    vsnprintf(text, sizeof(text), query, arguments);
    va_end(arguments);

    json_auto_t *series = prometheus_query(prometheus, text);

    if (json_array_size(series) == 0)
        return NAN;
    ck_assert_msg(json_array_size(series) == 1, "%s has several series", text);
    return strtod(json_string_value(json_array_get(E2E_GET(json_array_get(series, 0), "value"), 1)),
                  NULL);
}
