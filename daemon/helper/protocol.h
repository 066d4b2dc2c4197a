/*
 * What passes between the daemon and its helper, over a SOCK_SEQPACKET pair.
 *
 * The helper first sends its `enum privilege`, or a negative errno. From then on it answers
 * each request with HELPER_DESCRIPTOR and the event, if it could open it, and always ends with 0 or
 * a negative errno. That last reply comes after the helper has closed its own copies: a copy keeps
 * an event in its group and on its counter, however soon the daemon closes it.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define HELPER_DESCRIPTOR 1

enum helper_flag {
    HELPER_EXCLUDE_USER = 1 << 0,
    HELPER_EXCLUDE_KERNEL = 1 << 1,
    HELPER_DISABLED = 1 << 2,
    HELPER_PINNED = 1 << 3,
    HELPER_ENABLE_ON_EXEC = 1 << 4,
    /* These two say which descriptors come with the request, in this order. */
    HELPER_LEADER = 1 << 5,
    HELPER_CGROUP = 1 << 6,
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

struct helper_descriptors {
    int items[2];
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
