/* Whether the BPF program can be had, and the getting of it from the helper's loader. */
#pragma once

#include "daemon/kernel/bpf.h"

/* Zeroed, nothing is loaded. */
struct loading {
    bool under_way;
    /* While it is under way: where the loader reports. */
    int socket;
    /* The report's notice has been taken. To take the report sooner would cancel the notice. */
    bool announced;
    /* Why it last failed, and until when that is taken to hold. */
    char failure[sizeof(((struct loader_report *)NULL)->problem)];
    uint64_t failed_until;

    /* NULL unless the program is attached. */
    struct bpf *bpf;
    uint32_t cpus;
    uint64_t attached_at;
    /* For each CPU, the event in each slot of the map, or KERNEL_NO_HANDLE. */
    int32_t (*slots)[EVENT_SLOTS];
};
