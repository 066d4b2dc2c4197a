#include "client/pmuctl/doctor.h"

#include <errno.h>

#include "client/pmuctl/text.h"

#define INDENT "         "

struct trouble {
    const char *id;
    const char *summary;
};

static struct trouble classify(const struct pmud_error *error)
{
    if (error->code == PMUD_ERROR_TIMEOUT)
        return (struct trouble){"daemon_stuck", "the daemon does not answer"};
    if (error->code != PMUD_ERROR_CONNECT)
        return (struct trouble){"daemon_failed", "the daemon gave no diagnosis"};
    switch (error->system_error) {
    case ENOENT:
    case ENOTDIR:
        return (struct trouble){"socket_missing", "the daemon's socket is missing"};
    case ECONNREFUSED:
        return (struct trouble){"socket_stale", "the daemon is not running"};
    case EACCES:
        return (struct trouble){"socket_closed", "this user may not use the daemon"};
    default:
        return (struct trouble){"socket_unusable", "the daemon's socket cannot be used"};
    }
}

/* A result like the daemon's. In libpmud's messages, the remedy follows the last semicolon. */
static json_t *diagnose_here(const struct pmud_error *error)
{
    CLEANUP(buffer_free) struct buffer message = {0};
    struct trouble trouble = classify(error);

    text_append_safe(&message, error->message);

    const char *cause = buffer_text(&message);
    const char *end = strrchr(cause, ';');
    const char *remedy = end ? end + 1 + (end[1] == ' ') : "see the daemon's log";

    return json_pack("{s:[{s:s,s:s,s:s,s:s%,s:s}]}", "findings", "id", trouble.id, "severity",
                     "error", "summary", trouble.summary, "cause", cause,
                     end ? (size_t)(end - cause) : message.length, "remedy", remedy);
}

static json_t *diagnose(struct context *context)
{
    struct pmud_error error;

    context->pmud = pmud_connect(context->options.socket, QUICK_TIMEOUT_MS, &error);

    CLEANUP(free_pointer)
    char *text = context->pmud ? pmud_call(context->pmud, "daemon.diagnose", NULL, &error) : NULL;

    if (text)
        return parse_result(text);

    json_t *result = diagnose_here(&error);

    if (!result)
        complain("%s", error.message);
    return result;
}

static bool has_severity(const json_t *finding, const char *severity)
{
    return strcmp(member_text(finding, "severity"), severity) == 0;
}

void print_finding(struct output *output, const json_t *finding)
{
    const char *label = "error    ";

    if (has_severity(finding, "ok"))
        label = "ok       ";
    else if (has_severity(finding, "warning"))
        label = "warning  ";
    output_paragraph(output, label, member_text(finding, "summary"));
    if (*member_text(finding, "cause"))
        output_paragraph(output, INDENT "cause:  ", member_text(finding, "cause"));
    if (*member_text(finding, "remedy"))
        output_paragraph(output, INDENT "remedy: ", member_text(finding, "remedy"));
}

int command_doctor(struct context *context)
{
    json_auto_t *result = diagnose(context);
    const json_t *findings = json_object_get(result, "findings");
    bool printed = result && context_print_json(context, result);
    bool healthy = result != NULL;

    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (has_severity(json_array_get(findings, i), "error"))
            healthy = false;
        if (!printed)
            print_finding(&context->output, json_array_get(findings, i));
    }
    return exit_status(healthy);
}
