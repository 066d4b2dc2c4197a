#include "client/exporter/server.h"

#include <errno.h>
#include <strings.h>
#include <sys/select.h>
#include <unistd.h>

#include "client/exporter/gzip.h"
#include "client/exporter/peers.h"

/* Below this, compressing costs more than it saves. */
#define GZIP_MIN_BYTES 8192
/* Bounds the headers of a request. */
#define CONNECTION_MEMORY ((size_t)16 << 10)
/* Keeps busy clients from putting off a page, or a signal, for ever. */
#define MAX_PASSES 512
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
    bool answer_at_once;
};

/* One page in one coding, shared by all who are sent it. */
struct body {
    struct MHD_Response *response;
    size_t size;
};

struct page_bodies {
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

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
                                 const char *text)
{
    struct MHD_Response *response =
        new_response(text, strlen(text), "text/plain", MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);

    MHD_destroy_response(response);
    return result;
}

/* Several lines of one header mean the same as one line with commas between (RFC 9110, 5.3). */
static enum MHD_Result join_codings(void *codings, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    if (value && strcasecmp(name, MHD_HTTP_HEADER_ACCEPT_ENCODING) == 0)
        buffer_printf(codings, "%s,", value);
    return MHD_YES;
}

static bool wants_gzip(const struct peer *peer)
{
    CLEANUP(buffer_free) struct buffer codings = {0};

    MHD_get_connection_values(peer->connection, MHD_HEADER_KIND, join_codings, &codings);
    return gzip_is_accepted(buffer_text(&codings));
}

static struct body new_body(const struct buffer *bytes, const char *coding)
{
    const char *header = coding ? MHD_HTTP_HEADER_CONTENT_ENCODING : NULL;

    return (struct body){new_response(bytes->data, bytes->length, PAGE_TYPE, header, coding),
                         bytes->length};
}

/* The body that suits the peer, made when it is first needed. Without memory it has no response. */
static const struct body *body_for(struct server *server, struct page_bodies *bodies,
                                   const struct peer *peer)
{
    if (bodies->page->failed)
        return &bodies->plain;
    if (bodies->page->length >= GZIP_MIN_BYTES && wants_gzip(peer)) {
        if (!bodies->compressed.response && gzip_compress(bodies->page, &server->compressed))
            bodies->compressed = new_body(&server->compressed, "gzip");
        return &bodies->compressed;
    }
    if (!bodies->plain.response)
        bodies->plain = new_body(bodies->page, NULL);
    return &bodies->plain;
}

static void page_bodies_free(struct page_bodies *bodies)
{
    MHD_destroy_response(bodies->plain.response);
    MHD_destroy_response(bodies->compressed.response);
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
    if (!server->answer_at_once) {
        peers_set_state(&server->peers, peer, PEER_WAITING, 0);
        MHD_suspend_connection(peer->connection);
        return MHD_YES;
    }

    CLEANUP(page_bodies_free)
    struct page_bodies bodies = {.page = server->make_page(server->context)};

    server->answer_at_once = false;
    return send_body(server, peer, body_for(server, &bodies, peer));
}

/* A target may name the scheme and the host too (RFC 9112, 3.2.2). */
static const char *path_of(const char *target)
{
    const char *host = strstr(target, "://");

    if (target[0] == '/' || !host)
        return target;

    const char *path = strchr(host + strlen("://"), '/');

    return path ? path : "/";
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
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET /metrics.\n");
    /* An answer before the end of the request would close the connection. */
    if (!*request || *upload_size) {
        *request = peer;
        *upload_size = 0;
        return MHD_YES;
    }
    if (strcmp(path_of(url), "/metrics") == 0)
        return on_scrape(server, peer);
    return send_text(connection, strcmp(path_of(url), "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                     "This is pmud-exporter " PMUD_VERSION ". The counts are at /metrics.\n");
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
                          enum MHD_ConnectionNotificationCode code)
{
    struct server *server = context;

    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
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
            MHD_ALLOW_SUSPEND_RESUME | MHD_USE_SUPPRESS_DATE_NO_CLOCK, 0, NULL, NULL, on_request,
            server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
            peers_accept_limit(&server->peers), MHD_OPTION_CONNECTION_MEMORY_LIMIT,
            CONNECTION_MEMORY, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
            MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server, MHD_OPTION_END);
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

static bool has_scrapes(const struct server *server)
{
    return server->peers.counts[PEER_WAITING] > 0;
}

/* A pass accepts one connection. Those behind it should not wait for another page. */
static void run_more_passes(struct server *server)
{
    for (int pass = 1; pass < MAX_PASSES && server->accepted; pass++) {
        server->accepted = false;
        MHD_run(server->http);
        peers_drop_excess(&server->peers);
    }
}

static void answer_waiting(struct server *server)
{
    CLEANUP(page_bodies_free)
    struct page_bodies bodies = {.page = server->make_page(server->context)};

    for (struct peer *peer; (peer = peers_next_waiting(&server->peers));)
        resume(server, peer, body_for(server, &bodies, peer));
}

/*
 * libmicrohttpd's epoll mode is edge-triggered, and misses an end of file that comes together with
 * data: the connection then stays in CLOSE_WAIT. select() does not, and peers.c keeps within its
 * size.
 */
bool server_run(struct server *server, int stop_fd, struct error *error)
{
    for (;;) {
        fd_set readable = {0};
        fd_set writable = {0};
        fd_set failed = {0};
        struct timeval no_wait = {0};
        MHD_UNSIGNED_LONG_LONG timeout_ms;
        /* With no connection timeouts, a deadline can only be for work that is ready now. */
        bool busy = has_scrapes(server) || MHD_get_timeout(server->http, &timeout_ms);
        int last_fd = stop_fd;

        FD_SET(stop_fd, &readable);
        MHD_get_fdset(server->http, &readable, &writable, &failed, &last_fd);
        if (select(last_fd + 1, &readable, &writable, &failed, busy ? &no_wait : NULL) < 0) {
            if (errno == EINTR)
                continue;
            return FAIL(error, ERROR_FAULT, "cannot wait for scrapes: %s", strerror(errno));
        }
        if (FD_ISSET(stop_fd, &readable))
            return true;
        server->answer_at_once = !has_scrapes(server);
        MHD_run_from_select(server->http, &readable, &writable, &failed);
        peers_drop_excess(&server->peers);
        run_more_passes(server);
        if (has_scrapes(server)) {
            answer_waiting(server);
            /* No descriptor shows that connections were resumed. */
            MHD_run(server->http);
        }
    }
}
