/*
 * The unchanged daemon, run in this process on the simulator, with a private socket. It only runs
 * inside these calls. Whatever a test cannot go on from prints a message and aborts.
 *
 * Parameters are a printf format for JSON text in which ' stands for ", or NULL for none:
 *     harness_call(client, "session.read", "{'session':'%s'}", session)
 * The caller owns every json_t that is returned; json_auto_t frees one at the end of its scope.
 */
#pragma once

#include <jansson.h>

#include "tests/sim/kernel/sim.h"

struct harness;
struct harness_client;

/* Starts a daemon on a new machine. `config` is the text of its configuration file, or NULL. */
struct harness *harness_new(const struct sim_machine *machine, const char *config);
/* The same on a simulation that the caller has prepared, and frees later. It may fail. */
struct harness *harness_start(struct kernel *sim, const char *config, struct error *error);
/* Also frees the clients. Aborts if the daemon leaves a handle or a watch behind. */
void harness_free(struct harness *harness);

struct kernel *harness_sim(const struct harness *harness);
/* Why the daemon said that it cannot go on, or NULL. */
const struct error *harness_failure(const struct harness *harness);

/* Runs the daemon until only input or time can give it more to do. */
void harness_settle(struct harness *harness);
/* Lets virtual time pass, and settles before, at each alarm, and after. */
void harness_advance(struct harness *harness, uint64_t ns);
/* Replaces the configuration file, has the daemon read it, and settles. */
bool harness_reload(struct harness *harness, const char *config, struct error *error);

/* A client with this process's credentials, which make it an administrator. */
struct harness_client *harness_connect(struct harness *harness);
/* Whether the daemon has closed the connection. */
bool harness_was_dropped(const struct harness_client *client);
/* Hangs up, frees the client, and settles. */
void harness_disconnect(struct harness_client *client);

/* Returns the result, and aborts on an error. Time passes only if the reply waits for an alarm. */
PRINTF_LIKE(3, 4)
json_t *harness_call(struct harness_client *client, const char *method, const char *params, ...);
/* Returns the error object, and aborts on a result. */
PRINTF_LIKE(3, 4)
json_t *harness_refusal(struct harness_client *client, const char *method, const char *params, ...);

/* Sends a request without running the daemon, so that several can arrive together. */
PRINTF_LIKE(3, 4)
void harness_send(struct harness_client *client, const char *method, const char *params, ...);
/* Waits for the next whole reply. NULL if the daemon hung up, or took a virtual minute. */
json_t *harness_receive(struct harness_client *client);
/* The `params` of the oldest notification that has arrived and was not taken yet, or NULL. */
json_t *harness_take_notification(struct harness_client *client);
