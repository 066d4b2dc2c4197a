/* A private Prometheus on loopback, with the shipped configuration and rules. */
#pragma once

#include "tests/e2e/exporter/bridge.h"

struct prometheus {
    struct e2e_process process;
    struct http_server server;
};

/* It keeps its files in the folder, and scrapes and evaluates twice a second. */
void prometheus_start(struct prometheus *prometheus, const char *folder,
                      const struct bridge *bridges, size_t count);
void prometheus_stop(struct prometheus *prometheus);

/* The series of an instant query, which must be valid. The caller owns them. */
json_t *prometheus_query(const struct prometheus *prometheus, const char *query);
/* The value of a query with one series, or NaN if it has none. */
PRINTF_LIKE(2, 3)
double prometheus_value(const struct prometheus *prometheus, const char *query, ...);

/* For filling in configurations and queries. */
void replace_all(struct buffer *text, const char *old, const char *replacement);

void add_fleet_tests(TCase *tests);
