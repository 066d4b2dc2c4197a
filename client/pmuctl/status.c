#include "client/pmuctl/command.h"

static long long member_number(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static void add_fact(struct table *table, const char *label, const json_t *info, const char *name)
{
    table_add(table, label);
    table_add_member(table, info, name);
}

static void print_daemon(struct context *context, const json_t *info)
{
    static const struct table_column columns[] = {{0}, {0}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);
    const char *multiplexed = member_text(info, "multiplexed");

    add_fact(&table, "Version", info, "version");
    add_fact(&table, "Protocol", info, "protocol");
    add_fact(&table, "Instance", info, "instance");
    table_add(&table, "Socket");
    table_add(&table, pmud_socket_path(context->options.socket));
    add_fact(&table, "CPUs", info, "cpus");
    table_add(&table, "Multiplexed CPUs");
    table_add(&table, *multiplexed ? multiplexed : "none");
    add_fact(&table, "Attribution", info, "attribution");
    table_add(&table, "Reserved");
    table_add(&table, json_is_true(json_object_get(info, "reserved"))
                          ? "yes: the hardware counters are lent"
                          : "no");
    add_fact(&table, "Connections", info, "connections");
    add_fact(&table, "Sessions", info, "sessions");
    table_add(&table, "Descriptors");
    table_printf(&table, "%lld of %lld", member_number(info, "descriptors"),
                 member_number(info, "descriptor_budget"));
    if (json_object_get(info, "reload_error"))
        add_fact(&table, "Reload failed", info, "reload_error");
    table_print(&table, &context->output);
}

static void print_pmus(struct output *output, const json_t *pmus)
{
    static const struct table_column columns[] = {{.title = "PMU"},
                                                  {.title = "KIND"},
                                                  {.title = "MODEL"},
                                                  {.title = "COUNTERS"},
                                                  {.title = "CPUS"}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < json_array_size(pmus); i++) {
        const json_t *pmu = json_array_get(pmus, i);

        table_add_member(&table, pmu, "name");
        table_add_member(&table, pmu, "kind");
        table_add_member(&table, pmu, "model");
        if (strcmp(member_text(pmu, "kind"), "core") == 0)
            table_printf(&table, "%lld general + %lld fixed", member_number(pmu, "general"),
                         member_number(pmu, "fixed"));
        else
            table_add(&table, NULL);
        table_add_member(&table, pmu, "cpus");
    }
    table_print_section(&table, output);
}

static void add_target(struct table *table, const json_t *session)
{
    static const char *const names[] = {"pid", "tid", "cgroup", "cpus"};
    struct buffer text = {0};

    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        const json_t *value = json_object_get(json_object_get(session, "target"), names[i]);

        if (value)
            buffer_printf(&text, "%s%s ", text.length ? ", " : "", names[i]);
        append_joined(&text, value, " ");
    }
    buffer_append_text(&text, text.length ? "" : "all CPUs");
    buffer_append_text(&text, json_is_true(json_object_get(session, "pinned")) ? ", pinned" : "");
    table_take(table, &text);
}

static void print_sessions(struct output *output, const json_t *sessions)
{
    static const struct table_column columns[] = {
        {.title = "SESSION"}, {.title = "OWNER"}, {.title = "TARGET"}, {.title = "EVENTS"}};
    CLEANUP(table_free) struct table table = TABLE_OF(columns);

    for (size_t i = 0; i < json_array_size(sessions); i++) {
        const json_t *session = json_array_get(sessions, i);

        table_add_member(&table, session, "session");
        if (json_is_integer(json_object_get(session, "owner")))
            table_printf(&table, "uid %lld", member_number(session, "owner"));
        else
            table_add(&table, "standing");
        add_target(&table, session);
        table_add_member(&table, session, "events");
    }
    table_print_section(&table, output);
}

int command_status(struct context *context)
{
    if (!context_connect(context))
        return EXIT_FAILURE;
    pmud_set_timeout(context->pmud, QUICK_TIMEOUT_MS);

    json_auto_t *info = context_call(context, "daemon.info", NULL);

    if (!info || context_print_json(context, info))
        return exit_status(info);

    json_auto_t *list = context_call(context, "session.list", NULL);

    print_daemon(context, info);
    print_pmus(&context->output, json_object_get(info, "pmus"));
    print_sessions(&context->output, json_object_get(list, "sessions"));
    return exit_status(list);
}
