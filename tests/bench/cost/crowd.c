/*
 * Independent clients that each send a request, wait for its reply, and send it again.
 * Usage: bench-crowd SOCKET CLIENTS REQUESTS_EACH LINE
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "proto/protocol.h"

#define MAX_CLIENTS 1000

struct crowd {
    struct sockaddr_un address;
    const char *request;
    unsigned long requests_each;
    pthread_barrier_t connected;
};

static void *poll_daemon(void *context)
{
    struct crowd *crowd = context;
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    FILE *replies = fdopen(connection, "r");
    CLEANUP(free_pointer) char *reply = NULL;
    size_t capacity = 0;

    if (!replies || connect(connection, (struct sockaddr *)&crowd->address, sizeof(crowd->address)))
        err(EXIT_FAILURE, "cannot connect");
    pthread_barrier_wait(&crowd->connected);
    for (unsigned long i = 0; i < crowd->requests_each; i++)
        if (send(connection, crowd->request, strlen(crowd->request), 0) < 0 ||
            getline(&reply, &capacity, replies) < 0 || !strstr(reply, "\"result\""))
            errx(EXIT_FAILURE, "a request failed");
    fclose(replies);
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned long clients = argc == 5 ? strtoul(argv[2], NULL, 10) : 0;
    pthread_t threads[MAX_CLIENTS];
    struct error error;

    if (clients < 1 || clients > MAX_CLIENTS)
        errx(EXIT_FAILURE, "usage: bench-crowd SOCKET CLIENTS REQUESTS_EACH LINE");

    struct crowd crowd = {.request = argv[4], .requests_each = strtoul(argv[3], NULL, 10)};

    if (!proto_socket_address(&crowd.address, argv[1], &error))
        errx(EXIT_FAILURE, "%s", error.message);
    pthread_barrier_init(&crowd.connected, NULL, (unsigned)clients);
    for (size_t i = 0; i < clients; i++)
        if (pthread_create(&threads[i], NULL, poll_daemon, &crowd))
            errx(EXIT_FAILURE, "cannot start a client");
    for (size_t i = 0; i < clients; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}
