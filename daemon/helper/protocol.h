/*
 * What passes between the daemon and its helper, over a SOCK_SEQPACKET pair.
 *
 * The helper first sends a `struct helper_greeting`. From then on it answers
 * each request with HELPER_DESCRIPTOR and the event, if it could open it, and always ends with 0 or
 * a negative errno. That last reply comes after the helper has closed its own copies: a copy keeps
 * an event in its group and on its counter, however soon the daemon closes it.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define HELPER_DESCRIPTOR 1

struct helper_greeting {
    /* 0 or a negative errno. */
    int32_t status;
    /* An `enum privilege`, and whether the helper also has the right to load BPF programs. */
    int32_t privilege;
    int32_t may_load;
};

enum helper_flag {
    HELPER_EXCLUDE_USER = 1 << 0,
    HELPER_EXCLUDE_KERNEL = 1 << 1,
    HELPER_DISABLED = 1 << 2,
    HELPER_PINNED = 1 << 3,
    HELPER_ENABLE_ON_EXEC = 1 << 4,
    /* These two say which descriptors come with the request, in this order. */
    HELPER_LEADER = 1 << 5,
    HELPER_CGROUP = 1 << 6,
    /*
     * Not an event, so the rest is ignored: ends the loader, if there is one. If a socket comes
     * with the request, it then starts another, which sends a `struct loader_report` there.
     */
    HELPER_LOADER = 1 << 7,
    HELPER_NO_INHERIT = 1 << 8,
    HELPER_EXCLUDE_GUEST = 1 << 9,
    HELPER_EXCLUDE_HOST = 1 << 10,
};

/* All that the daemon can ask for. The helper trusts none of it. */
struct helper_request {
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    uint32_t type;
    uint32_t flags;
    int32_t cpu;
    int32_t thread;
};

/* The descriptors that come with a successful report. Closing the links detaches the program. */
enum loaded {
    LOADED_STATES,
    LOADED_BUFFERS,
    LOADED_EVENTS,
    LOADED_WAKEUPS,
    LOADED_COLLECT,
    LOADED_SWITCH_LINK,
    LOADED_MOVE_LINK,
    LOADED_COUNT,
};

struct loader_report {
    /* 0, or a negative errno and what failed. */
    int32_t status;
    char problem[200];
    /* One more than the highest CPU that there can be. */
    uint32_t cpus;
};

struct helper_descriptors {
    int items[LOADED_COUNT];
    size_t count;
};

/* `descriptors` may be NULL. Returns 0 or a negative errno, which is -EPIPE once the peer is gone.
 */
int helper_send(int channel, const void *message, size_t size,
                const struct helper_descriptors *descriptors);
/*
 * Receives a message of exactly this size. After -EMFILE the message is good but its descriptors
 * are lost. No failure leaves one open.
 */
int helper_receive(int channel, void *message, size_t size, struct helper_descriptors *descriptors);
void helper_descriptors_close(struct helper_descriptors *descriptors);
