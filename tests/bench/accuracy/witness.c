#include "tests/bench/accuracy/witness.h"

struct e2e_session witness_open(struct guest *guest)
{
    return e2e_open(&guest->client, "{'events':['instructions','instructions:k'],'pinned':true}");
}

#define READ_WINDOW                                                                                \
    "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"session.read\","                                   \
    "\"params\":{\"session\":\"%s\",\"since\":\"last\"}}\n"

/* Requests that arrive together are answered from one read of the counters. */
static void send_reads(const struct window *window)
{
    CLEANUP(buffer_free) struct buffer requests = {0};

    if (window->witness)
        buffer_printf(&requests, READ_WINDOW, window->witness->id);
    buffer_printf(&requests, READ_WINDOW, window->session->id);
    e2e_send(&window->guest->client, requests.data);
}

struct window window_begin(struct guest *guest, const struct e2e_session *session,
                           const struct e2e_session *witness)
{
    struct window window = {guest, session, witness};

    send_reads(&window);
    if (witness)
        ck_assert(e2e_receive_line(&guest->client));
    ck_assert(e2e_receive_line(&guest->client));
    return window;
}

static json_t *receive_reading(struct guest *guest)
{
    json_auto_t *reply = e2e_receive(&guest->client);

    return json_incref(E2E_GET(reply, "result"));
}

json_t *window_end(const struct window *window, uint64_t *truth)
{
    send_reads(window);
    if (window->witness) {
        json_auto_t *reading = receive_reading(window->guest);

        assert_status(reading, "instructions", "exact");
        *truth = (uint64_t)(E2E_INTEGER(reading, "counters", "instructions", "value") -
                            E2E_INTEGER(reading, "counters", "instructions:k", "value"));
    }
    return receive_reading(window->guest);
}
