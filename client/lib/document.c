/* The scanner. It reads `source`, and writes each scalar at the same offset of `decoded`. */
#include "client/lib/document.h"

#include <ctype.h>
#include <string.h>

#define MAX_DEPTH 64
#define REPLACEMENT_CHARACTER 0xfffd

struct scanner {
    struct document *document;
    const char *at;
    size_t count;
    size_t capacity;
    bool out_of_memory;
};

static bool scan_value(struct scanner *scanner, unsigned depth);

static inline char *decoded_at(const struct scanner *scanner, const char *at)
{
    return scanner->document->decoded + (at - scanner->document->source);
}

static inline void skip_space(struct scanner *scanner)
{
    while (*scanner->at == ' ' || *scanner->at == '\t' || *scanner->at == '\n' ||
           *scanner->at == '\r')
        scanner->at++;
}

static inline bool take(struct scanner *scanner, char expected)
{
    if (*scanner->at != expected)
        skip_space(scanner);
    if (*scanner->at != expected)
        return false;
    scanner->at++;
    return true;
}

static bool grow(struct scanner *scanner)
{
    struct node *nodes =
        reallocarray(scanner->document->nodes, scanner->capacity * 2, sizeof(*nodes));

    scanner->out_of_memory = !nodes;
    if (!nodes)
        return false;
    scanner->document->nodes = nodes;
    scanner->capacity *= 2;
    return true;
}

static inline bool add_node(struct scanner *scanner, enum node_type type, const char *start)
{
    if (scanner->count == scanner->capacity && !grow(scanner))
        return false;
    scanner->document->nodes[scanner->count++] = (struct node){
        .text = decoded_at(scanner, start),
        .length = (uint32_t)(scanner->at - start),
        .size = 1,
        .type = type & 0xf,
    };
    return true;
}

static inline bool add_word(struct scanner *scanner, enum node_type type, const char *end)
{
    const char *start = scanner->at;

    scanner->at = end;
    *decoded_at(scanner, end) = '\0';
    return add_node(scanner, type, start);
}

static bool scan_literal(struct scanner *scanner, enum node_type type, const char *word)
{
    return strncmp(scanner->at, word, strlen(word)) == 0 &&
           add_word(scanner, type, scanner->at + strlen(word));
}

/* The end of one or more digits, or NULL. */
static inline const char *skip_digits(const char *at)
{
    const char *start = at;

    while (*at >= '0' && *at <= '9')
        at++;
    return at == start ? NULL : at;
}

static inline bool scan_number(struct scanner *scanner)
{
    const char *digits = scanner->at + (*scanner->at == '-');
    const char *whole = *digits == '0' ? digits + 1 : skip_digits(digits);
    const char *end = whole;

    if (end && *end == '.')
        end = skip_digits(end + 1);
    if (end && (*end == 'e' || *end == 'E'))
        end = skip_digits(end + 1 + (end[1] == '+' || end[1] == '-'));
    return end && add_word(scanner, end == whole ? NODE_INTEGER : NODE_REAL, end);
}

/* The value of a \uXXXX escape, or -1. */
static long code_unit(const char *at)
{
    char digits[5] = {0};

    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (size_t i = 0; i < 4; i++) {
        digits[i] = at[2 + i];
        if (!isxdigit((unsigned char)digits[i]))
            return -1;
    }
    return strtol(digits, NULL, 16);
}

static char *put_utf8(char *out, long point)
{
    static const unsigned char lead[] = {0, 0xc0, 0xe0, 0xf0};
    int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

    *out++ = (char)(lead[extra] | point >> 6 * extra);
    while (extra--)
        *out++ = (char)(0x80 | (point >> 6 * extra & 0x3f));
    return out;
}

/* A NUL or half a surrogate pair has no place in a C string, and is replaced. */
static char *decode_code_point(struct scanner *scanner, char *out)
{
    long point = code_unit(scanner->at);

    if (point < 0)
        return NULL;
    scanner->at += 6;

    long low = point >> 10 == 0xd800 >> 10 ? code_unit(scanner->at) : -1;

    if (low >= 0xdc00 && low <= 0xdfff) {
        point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
        scanner->at += 6;
    } else if (point == 0 || (point >= 0xd800 && point <= 0xdfff)) {
        point = REPLACEMENT_CHARACTER;
    }
    return put_utf8(out, point);
}

static char *decode_escape(struct scanner *scanner, char *out)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, scanner->at[1], sizeof(letters) - 1);

    if (!letter)
        return decode_code_point(scanner, out);
    scanner->at += 2;
    *out = meanings[letter - letters];
    return out + 1;
}

/* The text takes the place of the opening quote, so it never outgrows its source. */
static bool scan_string(struct scanner *scanner)
{
    const char *start = scanner->at++;
    char *out = decoded_at(scanner, start);

    while (out && *scanner->at != '"') {
        if ((unsigned char)*scanner->at < ' ')
            return false;
        if (*scanner->at == '\\')
            out = decode_escape(scanner, out);
        else
            *out++ = *scanner->at++;
    }
    if (!out)
        return false;
    *out = '\0';
    scanner->at++;
    return add_node(scanner, NODE_STRING, start);
}

static bool scan_name(struct scanner *scanner)
{
    skip_space(scanner);
    return *scanner->at == '"' && scan_string(scanner) && take(scanner, ':');
}

static bool scan_container(struct scanner *scanner, enum node_type type, char end, unsigned depth)
{
    const char *start = scanner->at++;
    size_t index = scanner->count;

    if (depth == MAX_DEPTH || !add_node(scanner, type, start))
        return false;
    if (!take(scanner, end)) {
        do {
            if ((type == NODE_OBJECT && !scan_name(scanner)) || !scan_value(scanner, depth + 1))
                return false;
        } while (take(scanner, ','));
        if (!take(scanner, end))
            return false;
    }
    scanner->document->nodes[index].length = (uint32_t)(scanner->at - start);
    scanner->document->nodes[index].size = (scanner->count - index) & 0xfffffff;
    return true;
}

static inline bool scan_value(struct scanner *scanner, unsigned depth)
{
    if (*scanner->at >= '0' && *scanner->at <= '9')
        return scan_number(scanner);
    skip_space(scanner);
    switch (*scanner->at) {
    case '"':
        return scan_string(scanner);
    case '[':
        return scan_container(scanner, NODE_ARRAY, ']', depth);
    case '{':
        return scan_container(scanner, NODE_OBJECT, '}', depth);
    case 'n':
        return scan_literal(scanner, NODE_NULL, "null");
    case 't':
        return scan_literal(scanner, NODE_BOOLEAN, "true");
    case 'f':
        return scan_literal(scanner, NODE_BOOLEAN, "false");
    default:
        return scan_number(scanner);
    }
}

static struct document *document_new(const char *text, size_t length, size_t capacity)
{
    struct document *document = malloc(sizeof(*document) + 2 * (length + 1));
    struct node *nodes = reallocarray(NULL, capacity, sizeof(*nodes));

    if (!document || !nodes) {
        free(document);
        free(nodes);
        return NULL;
    }
    atomic_init(&document->references, 1);
    document->nodes = nodes;
    document->decoded = document->source + length + 1;
    memcpy(document->source, text, length);
    document->source[length] = '\0';
    memcpy(document->decoded, document->source, length + 1);
    return document;
}

static bool scan_document(struct scanner *scanner, size_t length, struct pmud_error *error)
{
    if (scan_value(scanner, 0)) {
        skip_space(scanner);
        if (scanner->at == scanner->document->source + length)
            return true;
    }
    return scanner->out_of_memory ? FAILURE_MEMORY(error)
                                  : FAILURE_PROTOCOL(error, "text that is not JSON");
}

struct document *document_parse(const char *text, size_t length, struct pmud_error *error)
{
    struct scanner scanner = {.capacity = length / 8 + 8};

    if (length > DOCUMENT_MAX_LENGTH) {
        (void)FAILURE_PROTOCOL(error, "a message of over 128 MiB");
        return NULL;
    }
    scanner.document = failure_if_null(document_new(text, length, scanner.capacity), error);
    if (!scanner.document)
        return NULL;
    scanner.at = scanner.document->source;
    if (scan_document(&scanner, length, error))
        return scanner.document;
    document_release(scanner.document);
    return NULL;
}

struct document *document_keep(struct document *document)
{
    atomic_fetch_add(&document->references, 1);
    return document;
}

void document_release(struct document *document)
{
    if (!document || atomic_fetch_sub(&document->references, 1) > 1)
        return;
    free(document->nodes);
    free(document);
}

const char *document_cut_source(struct document *document, const struct node *node)
{
    char *source = document->source + (node->text - document->decoded);

    source[node->length] = '\0';
    return source;
}
