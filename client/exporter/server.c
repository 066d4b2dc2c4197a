#include "client/exporter/server.h"

#include <unistd.h>

#include "client/exporter/gzip.h"
#include "client/exporter/peers.h"

/* Below this, compressing costs more than it saves. */
#define GZIP_MIN_BYTES 8192
/* Bounds the headers of a request. */
#define CONNECTION_MEMORY ((size_t)16 << 10)
/* Keeps busy clients from putting off a page, or a signal, for ever. */
#define MAX_PASSES 64
#define PAGE_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct server {
    struct MHD_Daemon *http;
    struct peers peers;
    struct buffer compressed;
    page_maker *make_page;
    void *context;
    /* Whether a connection came in this pass. */
    bool accepted;
    /* Whether the next scrape may skip being suspended, which saves it five system calls. */
    bool vacant;
};

/* One page in one coding, shared by all who are sent it. */
struct body {
    struct MHD_Response *response;
    size_t size;
};

struct edition {
    const struct buffer *page;
    struct body plain;
    struct body compressed;
};

static struct MHD_Response *new_response(const char *bytes, size_t size, const char *type,
                                         const char *header, const char *value)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);

    if (response && MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type) &&
        (!header || MHD_add_response_header(response, header, value)))
        return response;
    MHD_destroy_response(response);
    return NULL;
}

static enum MHD_Result send_note(struct MHD_Connection *connection, unsigned status,
                                 const char *text)
{
    struct MHD_Response *response =
        new_response(text, strlen(text), "text/plain", MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

static bool wants_gzip(const struct peer *peer)
{
    return gzip_is_accepted(MHD_lookup_connection_value(peer->connection, MHD_HEADER_KIND,
                                                        MHD_HTTP_HEADER_ACCEPT_ENCODING));
}

static struct body new_body(struct server *server, const struct buffer *page, bool gzip)
{
    const struct buffer *bytes = gzip ? &server->compressed : page;

    if (page->failed || (gzip && !gzip_compress(page, &server->compressed)))
        return (struct body){0};
    return (struct body){new_response(bytes->data, bytes->length, PAGE_TYPE,
                                      gzip ? MHD_HTTP_HEADER_CONTENT_ENCODING : NULL, "gzip"),
                         bytes->length};
}

/* The body that suits the peer, made when it is first needed. */
static const struct body *body_for(struct server *server, struct edition *edition,
                                   const struct peer *peer)
{
    bool gzip = edition->page->length >= GZIP_MIN_BYTES && wants_gzip(peer);
    struct body *body = gzip ? &edition->compressed : &edition->plain;

    if (!body->response)
        *body = new_body(server, edition->page, gzip);
    return body;
}

static void edition_free(struct edition *edition)
{
    MHD_destroy_response(edition->plain.response);
    MHD_destroy_response(edition->compressed.response);
}

static enum MHD_Result send_body(struct server *server, struct peer *peer, const struct body *body)
{
    peers_set_state(&server->peers, peer, PEER_SENDING, body->size);
    return MHD_queue_response(peer->connection, MHD_HTTP_OK, body->response);
}

/* Without a response, on_request() is called again and closes the connection. */
static void resume(struct server *server, struct peer *peer, const struct body *body)
{
    send_body(server, peer, body);
    MHD_resume_connection(peer->connection);
}

static enum MHD_Result on_scrape(struct server *server, struct peer *peer)
{
    if (!server->vacant) {
        peers_set_state(&server->peers, peer, PEER_WAITING, 0);
        MHD_suspend_connection(peer->connection);
        return MHD_YES;
    }

    CLEANUP(edition_free) struct edition edition = {.page = server->make_page(server->context)};

    server->vacant = false;
    return send_body(server, peer, body_for(server, &edition, peer));
}

/* Called for a request's headers, for each piece of its body, and at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **request)
{
    struct server *server = context;
    struct peer *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    (void)version, (void)upload;
    if (!peer || peer->state != PEER_IDLE)
        return MHD_NO;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return send_note(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET /metrics.\n");
    /* An answer before the end of the request would close the connection. */
    if (!*request || *upload_size) {
        *request = peer;
        *upload_size = 0;
        return MHD_YES;
    }
    if (strcmp(url, "/metrics") != 0)
        return send_note(connection, strcmp(url, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                         "This is pmud-exporter " PMUD_VERSION ". The counts are at /metrics.\n");
    return on_scrape(server, peer);
}

static void on_request_end(void *context, struct MHD_Connection *connection, void **request,
                           enum MHD_RequestTerminationCode cause)
{
    struct server *server = context;

    (void)connection, (void)cause;
    if (*request)
        peers_set_state(&server->peers, *request, PEER_IDLE, 0);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **peer,
                          enum MHD_ConnectionNotificationCode news)
{
    struct server *server = context;

    if (news == MHD_CONNECTION_NOTIFY_STARTED) {
        *peer = peers_add(&server->peers, connection);
        server->accepted = true;
    } else if (*peer) {
        peers_remove(&server->peers, *peer);
    }
}

struct server *server_new(int listener, page_maker *make_page, void *context, struct error *error)
{
    struct server *server = malloc(sizeof(*server));

    if (server) {
        *server = (struct server){.make_page = make_page, .context = context};
        peers_init(&server->peers);
        server->http = MHD_start_daemon(
            MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_SUPPRESS_DATE_NO_CLOCK, 0, NULL,
            NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener,
            MHD_OPTION_CONNECTION_LIMIT, peers_accept_limit(&server->peers),
            MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, MHD_OPTION_NOTIFY_CONNECTION,
            on_connection, server, MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
            MHD_OPTION_END);
    }
    if (server && server->http)
        return server;
    error_set(error, ERROR_FAULT, "cannot start the HTTP server: out of memory or descriptors");
    close(listener);
    free(server);
    return NULL;
}

void server_free(struct server *server)
{
    /* libmicrohttpd aborts if it is stopped with a connection suspended. */
    for (struct peer *peer; (peer = peers_next_waiting(&server->peers));)
        resume(server, peer, &(struct body){0});
    MHD_stop_daemon(server->http);
    buffer_free(&server->compressed);
    free(server);
}

int server_descriptor(const struct server *server)
{
    return MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static bool has_scrapes(const struct server *server)
{
    return server->peers.counts[PEER_WAITING] > 0;
}

/* With no connection timeouts, a deadline can only be for work that is ready now. */
static bool has_ready_work(const struct server *server)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms = 0;

    return MHD_get_timeout(server->http, &timeout_ms);
}

int server_timeout_ms(const struct server *server)
{
    return has_scrapes(server) || has_ready_work(server) ? 0 : -1;
}

/* A pass accepts about ten connections. Those behind them should not wait for another page. */
static bool wants_another_pass(const struct server *server)
{
    return server->accepted || (!has_scrapes(server) && has_ready_work(server));
}

static void run_passes(struct server *server)
{
    int passes = 0;

    do {
        server->accepted = false;
        MHD_run(server->http);
        peers_drop_excess(&server->peers);
    } while (++passes < MAX_PASSES && wants_another_pass(server));
}

static void answer_waiting(struct server *server)
{
    CLEANUP(edition_free) struct edition edition = {.page = server->make_page(server->context)};

    for (struct peer *peer; (peer = peers_next_waiting(&server->peers));)
        resume(server, peer, body_for(server, &edition, peer));
}

void server_run(struct server *server)
{
    server->vacant = !has_scrapes(server);
    run_passes(server);
    if (!has_scrapes(server))
        return;
    answer_waiting(server);
    /* The descriptor does not show that connections were resumed. */
    run_passes(server);
}
