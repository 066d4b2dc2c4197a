#include "client/exporter/sample.h"

#include <stdio.h>

#include "base/escape.h"

void sample_begin(struct sample_writer *writer)
{
    const struct family *family = writer->family;

    if (!writer->introduced) {
        const char *words[] = {"# HELP ",    family->name, " ",          family->help, "\n# TYPE ",
                               family->name, " ",          family->type, "\n"};

        for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
            buffer_append_text(writer->out, words[i]);
    }
    buffer_append_text(writer->out, family->name);
    writer->introduced = true;
    writer->has_labels = false;
}

void sample_label(struct sample_writer *writer, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_append(writer->out, writer->has_labels ? "," : "{", 1);
    buffer_append_text(writer->out, name);
    buffer_append_text(writer->out, "=\"");
    escape_append(writer->out, value, ESCAPE_LABEL);
    buffer_append_text(writer->out, "\"");
    writer->has_labels = true;
}

static void end_labels(const struct sample_writer *writer)
{
    if (writer->has_labels)
        buffer_append_text(writer->out, "}");
    buffer_append_text(writer->out, " ");
}

void sample_end_text(struct sample_writer *writer, const char *number)
{
    end_labels(writer);
    buffer_append_text(writer->out, number);
    buffer_append_text(writer->out, "\n");
}

/* printf would take most of the time of writing a page. */
static void end_decimal(struct sample_writer *writer, uint64_t whole, uint64_t billionths)
{
    char digits[] = ".000000000";
    size_t length = billionths % NS_PER_S ? strlen(digits) : 0;

    end_labels(writer);
    buffer_append_u64(writer->out, whole + billionths / NS_PER_S);
    billionths %= NS_PER_S;
    for (size_t place = length - 1; billionths; place--, billionths /= 10)
        digits[place] = (char)('0' + billionths % 10);
    while (length && digits[length - 1] == '0')
        length--;
    buffer_append(writer->out, digits, length);
    buffer_append_text(writer->out, "\n");
}

void sample_end_integer(struct sample_writer *writer, uint64_t number)
{
    end_decimal(writer, number, 0);
}

void sample_end_real(struct sample_writer *writer, double number)
{
    char text[32];

    /* Most sums are whole numbers of events. */
    if (number >= 0 && number < 0x1p63 && number == (double)(uint64_t)number) {
        sample_end_integer(writer, (uint64_t)number);
        return;
    }
    snprintf(text, sizeof(text), "%.17g", number);
    sample_end_text(writer, text);
}

void sample_end_ns(struct sample_writer *writer, uint64_t ns)
{
    end_decimal(writer, 0, ns);
}

void sample_end_seconds(struct sample_writer *writer, double seconds)
{
    if (!(seconds >= 0 && seconds < 0x1p63)) {
        sample_end_real(writer, seconds);
        return;
    }

    uint64_t whole = (uint64_t)seconds;
    double half_billionths = (seconds - (double)whole) * 2 * (double)NS_PER_S;

    end_decimal(writer, whole, ((uint64_t)half_billionths + 1) / 2);
}

void sample_comment_missing(struct buffer *out, const char *subject, const char *cause)
{
    buffer_append_text(out, "# Missing: ");
    escape_append(out, subject, ESCAPE_TERMINAL);
    buffer_append_text(out, ": ");
    escape_append(out, cause, ESCAPE_TERMINAL);
    buffer_append_text(out, "\n");
}
