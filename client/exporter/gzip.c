#include "client/exporter/gzip.h"

#include <limits.h>
#include <strings.h>
#include <zlib.h>

/* The largest window, plus 16 to ask for a gzip header. */
#define WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

static bool has_name(const char *item, const char *name)
{
    size_t length = strcspn(item, ",; \t");

    return length == strlen(name) && strncasecmp(item, name, length) == 0;
}

/* The only parameter that a coding can have is its weight, and "q=0" refuses it. */
static bool has_weight(const char *item)
{
    const char *equals = item + strcspn(item, ",=");

    return *equals != '=' || strtod(equals + 1, NULL) > 0;
}

bool gzip_is_accepted(const char *header)
{
    bool by_wildcard = false;

    for (const char *item = header; item; item = strchr(item, ',')) {
        item += strspn(item, ", \t");
        if (has_name(item, "gzip"))
            return has_weight(item);
        if (has_name(item, "*"))
            by_wildcard = has_weight(item);
    }
    return by_wildcard;
}

bool gzip_compress(const struct buffer *plain, struct buffer *out)
{
    z_stream stream = {.next_in = (Bytef *)plain->data, .avail_in = (uInt)plain->length};

    if (plain->length > INT_MAX || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS,
                                                MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    buffer_truncate(out, 0);
    stream.avail_out = (uInt)deflateBound(&stream, plain->length);
    if (buffer_reserve(out, stream.avail_out)) {
        stream.next_out = (Bytef *)out->data;
        if (deflate(&stream, Z_FINISH) == Z_STREAM_END)
            buffer_truncate(out, stream.total_out);
    }
    deflateEnd(&stream);
    return out->length > 0;
}
