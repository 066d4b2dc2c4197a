/*
 * The BPF program as the daemon holds it: descriptors and shared memory from the helper's loader.
 * Using those takes no capability since Linux 5.19.
 */
#pragma once

#include "daemon/helper/bpf/maps.h"
#include "daemon/helper/helper.h"

struct bpf;

/* Takes over the descriptors of a loader's report, also if it fails. Returns 0 or -errno. */
int bpf_new(struct bpf **out, uint32_t cpus, struct helper_descriptors *descriptors);
/* Detaches the program. Accepts NULL. */
void bpf_free(struct bpf *bpf);

size_t bpf_map_bytes(const struct bpf *bpf);
struct cpu_state *bpf_state(const struct bpf *bpf, uint32_t cpu);
/* By the key that a CPU's state has for it. */
struct buffer_head *bpf_buffer(const struct bpf *bpf, uint32_t key);

/* It stays readable, so poll it edge-triggered. */
int bpf_wakeup_descriptor(const struct bpf *bpf);
/* Makes room for more wake-ups. */
void bpf_drop_wakeups(const struct bpf *bpf);

/* The map keeps an event open until it is removed, and for a grace period of RCU after that. */
int bpf_insert_event(const struct bpf *bpf, uint32_t cpu, uint32_t slot, int event);
void bpf_remove_event(const struct bpf *bpf, uint32_t cpu, uint32_t slot);
/* Runs the program `collect` on that CPU. -ENXIO if it is offline. */
int bpf_collect(const struct bpf *bpf, uint32_t cpu, enum collect_request request);
