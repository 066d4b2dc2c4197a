#include "tests/e2e/exporter/http.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

int http_connect(struct http_server server)
{
    struct sockaddr_in ipv4 = {.sin_family = AF_INET,
                               .sin_port = htons(server.port),
                               .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_in6 ipv6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(server.port), .sin6_addr = in6addr_loopback};
    struct timeval patience = {.tv_sec = E2E_PATIENCE_MS / 1000};
    int connection = socket(server.ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    ck_assert_int_ge(connection, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    if (server.ipv6)
        ck_assert_int_eq(connect(connection, (struct sockaddr *)&ipv6, sizeof(ipv6)), 0);
    else
        ck_assert_int_eq(connect(connection, (struct sockaddr *)&ipv4, sizeof(ipv4)), 0);
    return connection;
}

void http_send(int connection, const char *text)
{
    send(connection, text, strlen(text), MSG_NOSIGNAL);
}

static void receive_bytes(int connection, size_t length, struct buffer *out)
{
    if (!buffer_reserve(out, length) ||
        recv(connection, out->data + out->length, length, MSG_WAITALL) != (ssize_t)length)
        ck_abort_msg("the reply breaks off after '%.200s'", buffer_text(out));
    buffer_truncate(out, out->length + length);
}

void http_receive(int connection, struct http_reply *reply)
{
    const char *field = "\r\nContent-Length: ";

    http_reply_free(reply);
    while (!strstr(buffer_text(&reply->head), "\r\n\r\n"))
        receive_bytes(connection, 1, &reply->head);
    reply->status = (int)strtol(reply->head.data + strlen("HTTP/1.1 "), NULL, 10);

    const char *length = strstr(reply->head.data, field);

    ck_assert_ptr_nonnull(length);
    receive_bytes(connection, strtoul(length + strlen(field), NULL, 10), &reply->body);
}

void http_get(struct http_server server, const char *path, const char *headers,
              struct http_reply *reply)
{
    CLEANUP(buffer_free) struct buffer request = {0};
    int connection = http_connect(server);

    buffer_printf(&request, "GET %s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", path, headers);
    http_send(connection, buffer_text(&request));
    http_receive(connection, reply);
    close(connection);
}

void http_reply_free(struct http_reply *reply)
{
    buffer_free(&reply->head);
    buffer_free(&reply->body);
}
