#include "daemon/rpc/emit.h"

#include <math.h>
#include <stdio.h>

#include "base/escape.h"

/* The most that one number can become. */
#define NUMBER_MAX 32

/*
 * Writing a reading is much of what a read costs. So room is made once for each value, and the
 * write_*() functions then move a bare pointer and return where they ended.
 */

static size_t string_room(const char *text)
{
    return strlen(text) * ESCAPE_GROWTH + sizeof("\"\"");
}

static char *write_string(char *to, const char *text, enum escape_style style)
{
    *to++ = '"';
    to = escape_write(to, text, style);
    *to++ = '"';
    return to;
}

/* Writes the comma and the key. Returns where `room` more bytes may go, or NULL. */
static char *begin(struct buffer *out, const char *key, size_t room)
{
    if (!buffer_reserve(out, sizeof(",:") + (key ? string_room(key) : 0) + room))
        return NULL;

    char *to = out->data + out->length;

    if (out->length && to[-1] != '{' && to[-1] != '[')
        *to++ = ',';
    if (key) {
        to = write_string(to, key, ESCAPE_JSON);
        *to++ = ':';
    }
    return to;
}

static void end(struct buffer *out, char *to)
{
    out->length = (size_t)(to - out->data);
    *to = '\0';
}

static void emit_verbatim(struct buffer *out, const char *key, const char *json, size_t length)
{
    char *to = begin(out, key, length);

    if (to)
        end(out, mempcpy(to, json, length));
}

void emit_key(struct buffer *out, const char *key)
{
    emit_verbatim(out, key, "", 0);
}

void emit_open(struct buffer *out, const char *key, char bracket)
{
    emit_verbatim(out, key, &bracket, 1);
}

void emit_close(struct buffer *out, char bracket)
{
    buffer_append(out, &bracket, 1);
}

void emit_null(struct buffer *out, const char *key)
{
    emit_verbatim(out, key, "null", strlen("null"));
}

void emit_bool(struct buffer *out, const char *key, bool value)
{
    const char *word = value ? "true" : "false";

    emit_verbatim(out, key, word, strlen(word));
}

static void emit_string(struct buffer *out, const char *key, const char *text,
                        enum escape_style style)
{
    char *to = begin(out, key, string_room(text));

    if (to)
        end(out, write_string(to, text, style));
}

void emit_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        emit_string(out, key, text, ESCAPE_JSON);
    else
        emit_null(out, key);
}

void emit_optional_text(struct buffer *out, const char *key, const char *text)
{
    if (text)
        emit_string(out, key, text, ESCAPE_JSON);
}

void emit_path(struct buffer *out, const char *key, const char *path)
{
    emit_string(out, key, path, ESCAPE_JSON_PATH);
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

/* Writes at least `least` digits so that they end at `to`, and returns where they begin. */
static char *write_digits_before(char *to, uint64_t number, unsigned least)
{
    const char *padded = to - least;

    /* Two at a time, which halves the divisions that must wait for each other. */
    for (; number >= 10; number /= 100) {
        unsigned pair = (unsigned)(number % 100);

        *--to = (char)('0' + pair % 10);
        *--to = (char)('0' + pair / 10);
    }
    if (number)
        *--to = (char)('0' + number);
    while (to > padded)
        *--to = '0';
    return to;
}

/* With `decimals`, the last that many digits follow a point, less the zeros at their end. */
static void emit_number(struct buffer *out, const char *key, bool negative, uint64_t units,
                        unsigned decimals)
{
    char text[NUMBER_MAX];
    char *last = text + sizeof(text);
    char *first = write_digits_before(last, units, decimals + 1);

    if (decimals) {
        char *point = last - decimals - 1;

        for (char *digit = --first; digit < point; digit++)
            digit[0] = digit[1];
        *point = '.';
        while (last > point + 2 && last[-1] == '0')
            last--;
    }
    if (negative)
        *--first = '-';
    emit_verbatim(out, key, first, (size_t)(last - first));
}

void emit_integer(struct buffer *out, const char *key, int64_t number)
{
    emit_number(out, key, number < 0, number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
}

void emit_size(struct buffer *out, const char *key, size_t number)
{
    emit_number(out, key, false, number, 0);
}

void emit_fixed(struct buffer *out, const char *key, uint64_t units, unsigned decimals)
{
    emit_number(out, key, false, units, decimals);
}

/* printf is far slower, so it gets only the rare magnitudes. */
void emit_real(struct buffer *out, const char *key, double number)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    double size = fabs(number);
    unsigned decimals = ARRAY_LENGTH(powers) - 1;

    if (size >= 1e14 || (size < 1e-5 && size > 0)) {
        emit_key(out, key);
        buffer_printf(out, "%.16e", number);
        return;
    }
    while (size * powers[decimals] >= 1e15)
        decimals--;
    emit_number(out, key, number < 0, (uint64_t)llround(size * powers[decimals]), decimals);
}
