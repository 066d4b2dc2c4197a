/* The users, processes and cgroups that the tests of rights play with. */
#pragma once

#include "tests/e2e/support/e2e.h"

#define ALICE ((uid_t)61001)
#define BOB ((uid_t)61002)

/* A daemon with the standing session "shared", and a client for each user. */
struct world {
    struct e2e_daemon daemon;
    struct e2e_client root;
    struct e2e_client alice;
    struct e2e_client bob;
};

void world_start(struct world *world);
void world_stop(struct world *world);

/* Forks a child that runs `prepare`, and then sleeps until it is stopped or the test ends. */
pid_t sleeper_start(e2e_prepare *prepare, void *context);
pid_t sleeper_start_as(uid_t uid);
/* As the first process of a new pid namespace. */
pid_t sleeper_start_nested(e2e_prepare *prepare, void *context);
void sleeper_stop(pid_t sleeper);

/* An e2e_prepare whose context points to a uid, which also serves as the group. */
void become_user(void *uid);

/* Adds a test that needs root and namespaces of these CLONE_NEW* kinds, or skips it visibly. */
void add_namespace_test(TCase *tests, const TTest *test, int kinds);

/* A number from /proc/PID/status. */
uint64_t status_field(pid_t pid, const char *field, int base);
/* Its only child. */
pid_t find_child(pid_t parent);

long paranoid_level(void);
/* Starts a daemon as ALICE with this mask of ambient capabilities, as a service manager would. */
void start_service(struct e2e_daemon *daemon, uint64_t capabilities, const char *config);

/* The real kernel layer, in this process, which loses its capabilities. */
struct kernel *kernel_start(void);
