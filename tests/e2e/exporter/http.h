/* A raw HTTP client, for servers on this machine's loopback. Mistakes fail the running test. */
#pragma once

#include "tests/e2e/support/e2e.h"

struct http_server {
    bool ipv6;
    uint16_t port;
};

/* Zero it before its first use. */
struct http_reply {
    int status;
    struct buffer head;
    struct buffer body;
};

int http_connect(struct http_server server);
/* Ignores a server that hangs up on it. */
void http_send(int connection, const char *text);
/* Replaces the reply with the next one, which must state its length. */
void http_receive(int connection, struct http_reply *reply);
/* One request on a new connection. `headers` are whole lines. */
void http_get(struct http_server server, const char *path, const char *headers,
              struct http_reply *reply);
void http_reply_free(struct http_reply *reply);
