#include "client/exporter/log.h"

#include <stdio.h>

#include "client/exporter/text.h"

#define PREFIX "pmud-exporter: "

static void append_line(struct buffer *out, const char *session, const char *message)
{
    buffer_append_text(out, PREFIX);
    if (session) {
        buffer_append_text(out, "session ");
        text_append_printable(out, session);
        buffer_append_text(out, ": ");
    }
    text_append_printable(out, message);
    buffer_append_text(out, "\n");
}

void log_line(const char *message)
{
    CLEANUP(buffer_free) struct buffer line = {0};

    append_line(&line, NULL, message);
    fputs(buffer_text(&line), stderr);
}

void log_snapshot(struct log *log, const struct snapshot *snapshot)
{
    struct buffer trouble = {0};

    /* The message for a timeout names the time that was left, which varies. */
    if (snapshot->failure)
        append_line(&trouble, NULL,
                    snapshot->failure->code == PMUD_ERROR_TIMEOUT
                        ? "pmud did not answer in time; run pmuctl doctor, or raise --timeout"
                        : snapshot->failure->message);
    for (size_t i = 0; i < snapshot->count; i++)
        if (!snapshot->readings[i])
            append_line(&trouble, snapshot->labels[i], snapshot->errors[i].message);
    if (strcmp(buffer_text(&trouble), buffer_text(&log->trouble)) != 0)
        fputs(trouble.length ? trouble.data : PREFIX "every session is read again\n", stderr);
    log_free(log);
    log->trouble = trouble;
}

void log_free(struct log *log)
{
    buffer_free(&log->trouble);
}
