#include "daemon/mux/accounting.h"

#include "base/macros.h"

void account_gap(struct estimator *estimator, uint64_t span_ns, uint64_t covered_ns,
                 enum gap_cause cause)
{
    estimator_add_gap(estimator, excess(span_ns, covered_ns), cause);
}

bool account_unscaled(struct estimator *estimator, const struct slice *slice, enum gap_cause cause)
{
    estimator_add_exact(estimator, slice->raw, slice->running_ns);
    if (slice->span_ns <= slice->running_ns)
        return false;
    account_gap(estimator, slice->span_ns, slice->running_ns, cause);
    return true;
}

void account_interrupted(struct estimator *estimator, const struct slice *slice, uint64_t groups,
                         enum gap_cause cause)
{
    struct slice covered = *slice;

    /* The count stands only for the rounds that it took part in. */
    if (slice->running_ns * groups < slice->span_ns) {
        covered.span_ns = slice->running_ns * groups;
        covered.due_ns = slice->running_ns;
        account_gap(estimator, slice->span_ns, covered.span_ns, cause);
    }
    estimator_add_slice(estimator, &covered);
}

enum sharing account_kernel_rotated(struct estimator *estimator, const struct slice *slice,
                                    uint64_t patience_ns)
{
    uint64_t waited_ns = estimator_note_wait(estimator, slice);

    if (slice->running_ns >= slice->span_ns) {
        if (estimator_is_open(estimator))
            estimator_add_slice(estimator, slice);
        else
            estimator_add_exact(estimator, slice->raw, slice->running_ns);
        return SHARING_NONE;
    }
    if (waited_ns > patience_ns) {
        account_gap(estimator, slice->span_ns, 0, GAP_OTHER_PROGRAM);
        return SHARING_STARVED;
    }
    estimator_add_slice(estimator, slice);
    return SHARING_TURNS;
}
