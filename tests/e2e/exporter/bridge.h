/* A private pmud-exporter, and its pages. */
#pragma once

#include "tests/e2e/exporter/http.h"

#define NO_FLAGS ((const char *const[]){NULL})

struct bridge {
    struct e2e_process process;
    struct http_server server;
    /* The latest scrape. */
    struct http_reply reply;
};

/* Starts it on a free port, unless the flags say otherwise, and waits until it listens. */
void bridge_start(struct bridge *bridge, const struct e2e_daemon *daemon, const char *const *flags);
/* SIGTERM, and asserts a clean exit. */
void bridge_stop(struct bridge *bridge);

/* Returns the page, which lasts until the next scrape. Asserts that no series is there twice. */
const char *bridge_scrape(struct bridge *bridge);
/* Asserts that `promtool check metrics` has nothing to say about the latest page. */
void bridge_lint(const struct bridge *bridge, const struct e2e_daemon *daemon);

/* Of the latest page's samples that begin with this text: how many there are, and their sum. */
size_t bridge_count(const struct bridge *bridge, const char *prefix);
/* Asserts that there is one at least. */
double bridge_sum(const struct bridge *bridge, const char *prefix);

/* Waits until a program has logged these words, and returns the port number that follows them. */
uint16_t await_port(struct e2e_process *process, const char *words);
