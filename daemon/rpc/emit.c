#include "daemon/rpc/emit.h"

#include <math.h>

#include "daemon/text.h"

static void put(struct buffer *out, char byte)
{
    buffer_append(out, &byte, 1);
}

static bool is_plain_ascii(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '%';
}

/* Returns how many bytes it took. */
static size_t put_special(struct buffer *out, const char *text, bool path)
{
    struct glyph glyph = glyph_at(text);
    unsigned char last = (unsigned char)text[glyph.length - 1];

    if (glyph.kind == GLYPH_INVALID || (path && last == '%' && text[1] == 'x')) {
        buffer_printf(out, "%%x%02X", last);
    } else if (glyph.kind == GLYPH_CONTROL) {
        buffer_printf(out, "\\u%04x", last);
    } else {
        if (last == '"' || last == '\\')
            put(out, '\\');
        buffer_append(out, text, glyph.length);
    }
    return glyph.length;
}

static void put_string(struct buffer *out, const char *text, bool path)
{
    put(out, '"');
    while (*text) {
        size_t run = 0;

        while (is_plain_ascii(text[run]))
            run++;
        buffer_append(out, text, run);
        text += run;
        if (*text)
            text += put_special(out, text, path);
    }
    put(out, '"');
}

static bool follows_value(const struct buffer *out)
{
    if (out->length == 0)
        return false;

    char last = out->data[out->length - 1];

    return last != '{' && last != '[';
}

void emit_key(struct buffer *out, const char *key)
{
    if (follows_value(out))
        put(out, ',');
    if (key) {
        put_string(out, key, false);
        put(out, ':');
    }
}

void emit_open(struct buffer *out, const char *key, char bracket)
{
    emit_key(out, key);
    put(out, bracket);
}

void emit_close(struct buffer *out, char bracket)
{
    put(out, bracket);
}

void emit_text(struct buffer *out, const char *key, const char *text)
{
    emit_key(out, key);
    if (text)
        put_string(out, text, false);
    else
        buffer_append_text(out, "null");
}

void emit_optional_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        emit_text(out, key, text);
}

void emit_path(struct buffer *out, const char *key, const char *path)
{
    emit_key(out, key);
    put_string(out, path, true);
}

void emit_texts(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
    emit_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        emit_text(out, NULL, texts[i]);
    emit_close(out, ']');
}

void emit_cpus(struct buffer *out, const char *key, const struct cpuset *cpus)
{
    CLEANUP(buffer_free) struct buffer list = {0};

    cpuset_format(cpus, &list);
    emit_text(out, key, buffer_text(&list));
    out->failed |= list.failed;
}

void emit_null(struct buffer *out, const char *key)
{
    emit_text(out, key, NULL);
}

void emit_bool(struct buffer *out, const char *key, bool value)
{
    emit_key(out, key);
    buffer_append_text(out, value ? "true" : "false");
}

void emit_integer(struct buffer *out, const char *key, int64_t number)
{
    emit_key(out, key);
    if (number < 0)
        put(out, '-');
    buffer_append_u64(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void emit_size(struct buffer *out, const char *key, size_t number)
{
    emit_key(out, key);
    buffer_append_u64(out, number);
}

static void put_fixed(struct buffer *out, uint64_t units, unsigned decimals)
{
    char digits[24];
    size_t first = sizeof(digits);

    for (; decimals > 1 && units % 10 == 0; decimals--)
        units /= 10;
    for (; decimals; decimals--, units /= 10)
        digits[--first] = (char)('0' + units % 10);
    digits[--first] = '.';
    buffer_append_u64(out, units);
    buffer_append(out, digits + first, sizeof(digits) - first);
}

void emit_fixed(struct buffer *out, const char *key, uint64_t units, unsigned decimals)
{
    emit_key(out, key);
    put_fixed(out, units, decimals);
}

/* printf takes some ten times as long, so it gets only the rare magnitudes. */
void emit_real(struct buffer *out, const char *key, double number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    double size = fabs(number);
    unsigned decimals = ARRAY_LENGTH(powers) - 1;

    emit_key(out, key);
    if (size >= 1e14 || (size < 1e-5 && size > 0)) {
        buffer_printf(out, "%.16e", number);
        return;
    }
    while (size * powers[decimals] >= 1e15)
        decimals--;
    if (number < 0)
        put(out, '-');
    put_fixed(out, (uint64_t)llround(size * powers[decimals]), decimals);
}
