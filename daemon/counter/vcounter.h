/*
 * A virtual counter is one event that sessions want counted. It outlives the kernel's groups, which
 * come and go as its source. Those of one event differ in bundle or pinning, and share a member.
 */
#pragma once

#include "daemon/counter/group.h"
#include "daemon/mux/estimator.h"

/* What has happened to its source since the last read. */
enum source_change { SOURCE_KEPT, SOURCE_REPLACED, SOURCE_FIRST };

struct vcounter {
    struct encoding encoding;
    uint64_t bundle;
    bool tight;
    bool pinned;
    size_t references;
    /* Its source. NULL while it has none, which is a gap. */
    struct group *group;
    size_t slot;
    enum source_change change;
    /* Whether it had none when the groups last changed, and why. */
    bool was_absent;
    enum gap_cause absence;
    /* Its group in the rotation that was planned last, or PACK_NOWHERE. */
    size_t turn;
    /* Where attribution's plan has it, if `is_charged`, and where it has its group's reference. */
    uint8_t charge_index, reference_index;
    bool is_charged;
    struct estimator estimator;
    TAILQ_ENTRY(vcounter) link;
};

TAILQ_HEAD(vcounter_list, vcounter);

/* Finds or makes one, and takes a reference. NULL when out of memory. */
struct vcounter *vcounter_get(struct vcounter_list *list, const struct event_item *item,
                              enum pinning pinning);
/* Returns whether that was the last reference. */
bool vcounter_put(struct vcounter_list *list, struct vcounter *vcounter);
/* Any that counts this event, or NULL. */
const struct vcounter *vcounter_find(const struct vcounter_list *list,
                                     const struct encoding *encoding);
/* Takes the group, which may be NULL, for its source. Returns false if that lacks the event. */
bool vcounter_attach(struct vcounter *vcounter, struct group *group);
bool vcounter_rotates(const struct vcounter *vcounter);
/* What its source measured between the last two reads. */
struct slice vcounter_slice(const struct vcounter *vcounter);
