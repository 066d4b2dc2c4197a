/*
 * A scripted stand-in for the daemon. It runs in the test's own thread: a test says what the
 * daemon will have said before it makes the call. In all texts here, ' stands for ".
 */
#pragma once

#include <sys/types.h>

#include "tests/support/suite.h"

struct fake {
    char folder[32];
    char path[64];
    int listener;
    int peer;
    char heard[4096];
};

void fake_start(struct fake *fake);
/* Listens again after fake_die(), as a restarted daemon does. */
void fake_listen(struct fake *fake);
void fake_accept(struct fake *fake);
/* Leaves a stale socket. */
void fake_die(struct fake *fake);
void fake_stop(struct fake *fake);

/* Sends exactly this. */
PRINTF_LIKE(2, 3) void fake_say(struct fake *fake, const char *format, ...);
void fake_result(struct fake *fake, int id, const char *result);
/* Waits for the next request, and returns as much of it as `heard` holds. */
const char *fake_hear(struct fake *fake);

/* A copy with " for each ', to free. */
char *requote(const char *text);
