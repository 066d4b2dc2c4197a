#include "daemon/counter/update.h"

#include "daemon/mux/accounting.h"

static void update_from_source(struct update *update, struct vcounter *vcounter)
{
    const struct group *group = vcounter->group;
    struct estimator *estimator = &vcounter->estimator;
    enum pmu_kind kind = vcounter->encoding.pmu->kind;
    struct slice slice = vcounter_slice(vcounter);
    uint64_t enabled_before = estimator->enabled_ns;

    if (group->role == GROUP_ROTATING) {
        rotation_update(update->rotation, vcounter);
    } else if (kind == PMU_SOFTWARE || group->options & GROUP_WITH_PIN) {
        estimator_add_exact(estimator, slice.raw, slice.running_ns);
    } else if (kind == PMU_CORE && update->after_probe && group->proof == GROUP_PROVEN &&
               slice.running_ns < slice.span_ns) {
        estimator_add_exact(estimator, slice.raw, slice.running_ns);
        estimator_bridge(estimator, slice.span_ns - slice.running_ns);
        estimator_finish(estimator);
        update->displaced = true;
    } else if (kind == PMU_CORE) {
        /* It was planned to run all the time, so any shortfall is another program's doing. */
        if (account_unscaled(estimator, &slice, group_waiting_cause(group)))
            update->contended = true;
    } else if (account_kernel_rotated(estimator, &slice, ESTIMATOR_INTERVAL_NS / 4) ==
               SHARING_TURNS) {
        update->kernel_rotates = true;
    }

    uint64_t covered_ns = estimator->enabled_ns - enabled_before;

    if (update->outlived_groups)
        account_gap(estimator, update->span_ns, covered_ns, GAP_HOTPLUG);
    else if (group->health == GROUP_INTERRUPTED || group->health == GROUP_LOST)
        account_gap(estimator, update->span_ns, covered_ns, group->cause);
    if (group->health == GROUP_INTERRUPTED && kind == PMU_CORE)
        update->contended = true;
}

void update_vcounter(struct update *update, struct vcounter *vcounter)
{
    if (vcounter->change == SOURCE_REPLACED) {
        if (update->span_ns)
            estimator_bridge(&vcounter->estimator, update->span_ns);
        if (!vcounter_rotates(vcounter))
            estimator_finish(&vcounter->estimator);
    } else if (vcounter->group && vcounter->change == SOURCE_KEPT) {
        update_from_source(update, vcounter);
    } else if (update->may_have_run) {
        account_gap(&vcounter->estimator, update->span_ns, 0, vcounter->absence);
    }
    vcounter->change = SOURCE_KEPT;
}
