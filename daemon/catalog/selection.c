#include "daemon/catalog/selection.h"

void selection_free(struct selection *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < selection->event_count; i++) {
        free(selection->events[i].name);
        free(selection->events[i].reason);
        free(selection->events[i].unit);
        free(selection->events[i].parts);
    }
    for (size_t i = 0; i < selection->metric_count; i++) {
        free(selection->metrics[i].name);
        expression_free(selection->metrics[i].expression);
        free(selection->metrics[i].inputs);
    }
    for (size_t i = 0; i < selection->category_count; i++)
        free(selection->categories[i].members);
    free(selection->events);
    free(selection->metrics);
    free(selection->categories);
    free(selection);
}

double selected_metric_evaluate(const struct selected_metric *metric, const double *values)
{
    return expression_evaluate(metric->expression, values);
}
