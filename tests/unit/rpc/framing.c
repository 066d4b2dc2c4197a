#include "proto/framer.h"
#include "proto/protocol.h"
#include "tests/unit/rpc/parts.h"

#define LIMIT 8

static const struct {
    const char *stream;
    /* Each message and a bar, with ! for a line that is too long. */
    const char *frames;
} streams[] = {
    {"a\nbc\n", "a|bc|"},
    {"a\r\n\r\n\n \t\nb\r\nunfinished", "a|b|!"},
    {"12345678\n12345678\r\n", "12345678|12345678|"},
    {"123456789\nb\n", "!b|"},
    {"12345678\r\r\nb\n", "!b|"},
    {"a\n123456789012345678901234567890\n\nb\n", "a|!b|"},
};

static void take_frames(struct framer *framer, struct buffer *seen)
{
    struct span message;

    for (enum frame frame; (frame = framer_next(framer, LIMIT, &message)) != FRAME_NONE;) {
        if (frame == FRAME_MESSAGE)
            buffer_append(seen, message.text, message.length);
        buffer_append_text(seen, frame == FRAME_MESSAGE ? "|" : "!");
    }
}

START_TEST(frames_do_not_depend_on_where_the_stream_is_cut)
{
    const char *stream = streams[_i].stream;
    size_t length = strlen(stream);

    for (size_t piece = 1; piece <= length; piece++) {
        CLEANUP(framer_free) struct framer framer = {0};
        CLEANUP(buffer_free) struct buffer seen = {0};

        for (size_t at = 0; at < length; at += piece) {
            ck_assert(framer_feed(&framer, stream + at, piece < length - at ? piece : length - at));
            take_frames(&framer, &seen);
        }
        ck_assert_str_eq(buffer_text(&seen), streams[_i].frames);
    }
}
END_TEST

START_TEST(an_endless_line_is_not_kept)
{
    CLEANUP(framer_free) struct framer framer = {0};
    CLEANUP(buffer_free) struct buffer seen = {0};
    char chunk[4096];

    memset(chunk, 'x', sizeof(chunk));
    for (int i = 0; i < 100; i++) {
        ck_assert(framer_feed(&framer, chunk, sizeof(chunk)));
        take_frames(&framer, &seen);
        framer_trim(&framer);
        ck_assert_uint_eq(framer.input.capacity, 0);
    }
    ck_assert_str_eq(buffer_text(&seen), "!");
}
END_TEST

START_TEST(the_socket_is_the_given_one_then_the_environments_then_the_default)
{
    setenv("PMUD_SOCKET", "/chosen", true);
    ck_assert_str_eq(proto_socket_path("/given"), "/given");
    ck_assert_str_eq(proto_socket_path(NULL), "/chosen");
    setenv("PMUD_SOCKET", "", true);
    ck_assert_str_eq(proto_socket_path(NULL), "/run/pmud/pmud.sock");
}
END_TEST

void add_framing_tests(TCase *tests)
{
    tcase_add_loop_test(tests, frames_do_not_depend_on_where_the_stream_is_cut, 0,
                        ARRAY_LENGTH(streams));
    tcase_add_test(tests, an_endless_line_is_not_kept);
    tcase_add_test(tests, the_socket_is_the_given_one_then_the_environments_then_the_default);
}
