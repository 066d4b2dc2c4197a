/*
 * Samples at fixed ticks. The timer for the next tick starts only once a sample has gone out, and
 * none is taken while the client's socket is full: a slow subscriber costs nothing, and its next
 * sample covers all the intervals that it missed.
 */
#pragma once

#include "daemon/rpc/view.h"

/* Queues it for the connection's next free turn. */
void subscription_make_due(struct view *view);
/* In that turn: begins its sample, or says that its session is gone. */
void subscription_sample(struct view *view);
/* After a reload: has it end soon if its `by` no longer applies. Accepts a view that has none. */
void subscription_review(struct view *view);
/* Accepts a view that has none. */
void subscription_end(struct view *view);
/* Call before the session closes. The sample is sent ahead of that news. */
void subscription_keep_last_sample(struct view *view);
