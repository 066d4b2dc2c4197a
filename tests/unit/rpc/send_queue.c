#include <sys/socket.h>
#include <unistd.h>

#include "base/random.h"
#include "daemon/rpc/send_queue.h"
#include "tests/unit/rpc/parts.h"

struct pair {
    int ends[2];
    struct send_queue queue;
    struct buffer received;
};

static void pair_open(struct pair *pair)
{
    *pair = (struct pair){0};
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair->ends), 0);
    pair->queue.socket = pair->ends[0];
}

static void pair_close(struct pair *pair)
{
    close(pair->ends[0]);
    close(pair->ends[1]);
    send_queue_free(&pair->queue);
    buffer_free(&pair->received);
}

static bool receive_some(struct pair *pair)
{
    char chunk[30000];
    ssize_t length = read(pair->ends[1], chunk, sizeof(chunk));

    if (length > 0)
        buffer_append(&pair->received, chunk, (size_t)length);
    return length > 0;
}

START_TEST(a_slow_reader_gets_every_byte_in_order)
{
    CLEANUP(pair_close) struct pair pair;
    CLEANUP(buffer_free) struct buffer text = {0};
    struct random random = {3};
    size_t most_queued = 0;

    pair_open(&pair);
    for (uint64_t i = 0; i < 500000; i++)
        buffer_append_u64(&text, i);
    for (size_t sent = 0, piece; sent < text.length; sent += piece) {
        piece = (size_t)random_below(&random, random_below(&random, 4) ? 500 : 100000) + 1;
        piece = piece < text.length - sent ? piece : text.length - sent;
        send_queue_put(&pair.queue, (struct span){text.data + sent, piece},
                       random_below(&random, 2) ? SEND_MORE : SEND_NOW);
        if (pair.queue.bytes.length > most_queued)
            most_queued = pair.queue.bytes.length;
        if (random_below(&random, 3) == 0 && receive_some(&pair))
            send_queue_flush(&pair.queue);
    }
    do
        send_queue_flush(&pair.queue);
    while (receive_some(&pair));
    ck_assert(!pair.queue.ended);
    ck_assert_uint_gt(most_queued, 100000);
    ck_assert(strcmp(buffer_text(&pair.received), text.data) == 0);
    ck_assert_uint_eq(pair.queue.bytes.capacity, 0);
}
END_TEST

START_TEST(a_reader_that_is_gone_gives_a_failure_and_no_signal)
{
    CLEANUP(pair_close) struct pair pair;

    pair_open(&pair);
    shutdown(pair.ends[1], SHUT_RDWR);
    send_queue_put(&pair.queue, (struct span){"a\n", 2}, SEND_NOW);
    ck_assert(pair.queue.ended);
}
END_TEST

START_TEST(a_last_line_follows_the_end_of_the_line_that_was_begun)
{
    CLEANUP(pair_close) struct pair pair;

    pair_open(&pair);
    send_queue_put(&pair.queue, (struct span){"be", 2}, SEND_NOW);
    send_queue_put(&pair.queue, (struct span){"gun\ndropped\n", 12}, SEND_MORE);
    send_queue_end(&pair.queue, (struct span){"bye\n", 4});
    ck_assert(receive_some(&pair));
    ck_assert_str_eq(pair.received.data, "begun\nbye\n");
}
END_TEST

void add_send_queue_tests(TCase *tests)
{
    tcase_add_test(tests, a_slow_reader_gets_every_byte_in_order);
    tcase_add_test(tests, a_reader_that_is_gone_gives_a_failure_and_no_signal);
    tcase_add_test(tests, a_last_line_follows_the_end_of_the_line_that_was_begun);
}
