/*
 * A rig is all that one PMU counts for one target on one CPU: the whole CPU, or a cgroup. Its
 * tallies are what sessions asked for, and outlive the kernel groups that feed them. Changing the
 * tallies or the terms only marks the rig; its station applies the change later.
 */
#pragma once

#include "daemon/counter/group.h"
#include "daemon/counter/scope.h"
#include "daemon/mux/divide.h"
#include "daemon/mux/series.h"

/* Tallies of one event differ in bundle or pinning, and share a member where they can. */
struct tally {
    struct encoding encoding;
    uint64_t bundle;
    bool tight;
    bool pinned;
    struct rig *rig;
    size_t references;
    /* Its source. NULL while it has none, which makes time go missing. */
    struct group *group;
    size_t slot;
    /* Its place in the rota that was planned last, or PACK_NOWHERE. */
    size_t turn;
    /* Its source changed since the last read, and how. */
    enum { TALLY_STAYED, TALLY_MOVED, TALLY_PLACED } change;
    struct series series;
    TAILQ_ENTRY(tally) link;
};

/* What a core rig may use. */
struct terms {
    counter_mask pinned_share;
    counter_mask share;
    /* All that the kernel might give its rotating groups. */
    counter_mask room;
    /* Cgroups or tasks need part of that room. */
    bool crowded;
    /* Members in the wrong order would stray onto counters that others need. */
    bool orderly;
};

struct rota;

struct rig {
    struct station *station;
    /* NULL for the whole CPU. */
    struct scope *scope;
    const struct pmu *pmu;
    TAILQ_HEAD(, tally) tallies;
    /* Everything that is read. The pointers below are into this list, or NULL. */
    struct group_list groups;
    struct group *pinned, *steady, *clock;
    struct rota *rota;
    struct terms terms;
    /* The errno that left a tally without a source, or 0. */
    int failure;
    uint64_t read_at;
    /* The part of the time that its target was running, lately. */
    double duty;
    /* Ends the intervals of a PMU that is not a core's, while the kernel shares it in time. */
    struct timer timer;
    bool seen_shared;
    bool marked;
    /* Hotplug may have killed its groups. */
    bool doubted;
    /* Its groups have to be opened again, to come after a newer one. */
    bool ahead_of_turn;
    TAILQ_ENTRY(rig) link, mark_link;
};

/* rig.c */

struct rig *rig_find(struct station *station, const struct scope *scope, const struct pmu *pmu);
/* Makes the rig and the tally if need be. NULL when out of memory. */
struct tally *tally_get(struct station *station, struct scope *scope, const struct order_line *line,
                        bool pinned);
void tally_put(struct tally *tally);
/* Makes the kernel's events match the tallies and the terms. Frees a rig without tallies. */
void rig_apply(struct rig *rig);

/* Its CPU is, or for an uncore PMU any CPU of the package. */
bool rig_is_online(const struct rig *rig);
struct place rig_place(const struct rig *rig);
/* Closes a group of the list, which may be NULL, and leaves its tallies without a source. */
void rig_drop_group(struct rig *rig, struct group *group);
void rig_drop_groups(struct rig *rig);

/* feed.c */

/* Reads every group and feeds the tallies. */
void rig_read(struct rig *rig);

/* plain.c and layout.c: rig_apply() for the other PMUs and for a core's */

void plain_apply(struct rig *rig);
void layout_apply(struct rig *rig);
/* With `sticky`, no event that is counting exactly moves to another group or counter. */
void layout_demand(const struct rig *rig, bool sticky, struct demand *pinned, struct demand *rest);
