#include "client/exporter/text.h"

#include "base/escape.h"

void text_append_label(struct buffer *out, const char *name, const char *value)
{
    buffer_append_text(out, name);
    buffer_append_text(out, "=\"");
    escape_append(out, value, ESCAPE_LABEL);
    buffer_append_text(out, "\"");
}

/* printf would take most of the time of writing a page. */
static void append_decimal(struct buffer *out, uint64_t whole, uint64_t billionths)
{
    buffer_append_u64(out, whole + billionths / NS_PER_S);
    billionths %= NS_PER_S;
    if (!billionths)
        return;

    char digits[] = ".000000000";
    size_t length = strlen(digits);

    for (size_t place = length - 1; billionths; place--, billionths /= 10)
        digits[place] = (char)('0' + billionths % 10);
    while (digits[length - 1] == '0')
        length--;
    buffer_append(out, digits, length);
}

void text_append_seconds(struct buffer *out, double seconds)
{
    if (!(seconds >= 0 && seconds < 0x1p63)) {
        buffer_printf(out, "%.17g", seconds);
        return;
    }

    uint64_t whole = (uint64_t)seconds;
    double half_billionths = (seconds - (double)whole) * 2 * (double)NS_PER_S;

    append_decimal(out, whole, ((uint64_t)half_billionths + 1) / 2);
}

void text_append_ns_as_seconds(struct buffer *out, uint64_t ns)
{
    append_decimal(out, 0, ns);
}
