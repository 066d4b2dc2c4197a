#include "client/exporter/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

struct endpoint {
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
};

/* A missing host is refused, so that nobody opens the counts to the network by accident. */
static bool parse_endpoint(struct endpoint *endpoint, const char *address, struct error *error)
{
    int length = 0;

    if (sscanf(address, address[0] == '[' ? "[%255[^]]]:%5[0-9]%n" : "%255[^:]:%5[0-9]%n",
               endpoint->host, endpoint->port, &length) != 2 ||
        address[length] || strtoul(endpoint->port, NULL, 10) > UINT16_MAX)
        return FAIL(error, ERROR_INVALID,
                    "--listen takes HOST:PORT, not '%s'; for example 127.0.0.1:19768, "
                    "[::1]:19768, or 0.0.0.0:19768 for every interface",
                    address);
    return true;
}

/* Returns the socket, or a negative errno. */
static int listen_at(const struct addrinfo *candidate)
{
    const int on = 1;
    /* Otherwise the kernel holds megabytes for each client that does not read. */
    const int unsent_bytes = 64 << 10;
    int listener = socket(candidate->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (listener < 0)
        return -errno;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes, sizeof(unsent_bytes)) ==
            0 &&
        bind(listener, candidate->ai_addr, candidate->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;

    int failure = -errno;

    close(listener);
    return failure;
}

int listener_open(const char *address, struct error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *candidates = NULL;
    struct endpoint endpoint;

    if (!parse_endpoint(&endpoint, address, error))
        return -1;

    int status = getaddrinfo(endpoint.host, endpoint.port, &hints, &candidates);
    int listener = -EADDRNOTAVAIL;

    for (const struct addrinfo *candidate = candidates;
         candidate && listener < 0 && listener != -EADDRINUSE; candidate = candidate->ai_next)
        listener = listen_at(candidate);
    if (candidates)
        freeaddrinfo(candidates);
    if (listener >= 0)
        return listener;
    error_set(error, ERROR_FAULT, "cannot listen on %s: %s; choose another address with --listen",
              address, status ? gai_strerror(status) : strerror(-listener));
    return -1;
}

void listener_describe(int listener, struct buffer *out)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof(address);
    struct endpoint endpoint = {0};

    if (getsockname(listener, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, endpoint.host, sizeof(endpoint.host),
                    endpoint.port, sizeof(endpoint.port), NI_NUMERICHOST | NI_NUMERICSERV);
    buffer_printf(out, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", endpoint.host,
                  endpoint.port);
}
