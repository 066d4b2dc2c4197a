#include "daemon/catalog/selection.h"

void selected_event_clear(struct selected_event *event)
{
    free(event->name);
    free(event->spelling);
    free(event->reason);
    free(event->unit);
    free(event->parts);
    *event = (struct selected_event){0};
}

void selection_free(struct selection *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < selection->event_count; i++)
        selected_event_clear(&selection->events[i]);
    for (size_t i = 0; i < selection->metric_count; i++) {
        free(selection->metrics[i].name);
        free(selection->metrics[i].reason);
        free(selection->metrics[i].unit);
        formula_free(selection->metrics[i].formula);
        free(selection->metrics[i].text);
        free(selection->metrics[i].inputs);
    }
    for (size_t i = 0; i < selection->category_count; i++)
        free(selection->categories[i].members);
    free(selection->events);
    free(selection->metrics);
    free(selection->categories);
    free(selection);
}

size_t selection_find_event(const struct selection *selection, const char *name)
{
    size_t index = 0;

    while (index < selection->event_count && strcmp(selection->events[index].name, name) != 0)
        index++;
    return index;
}

const char *selection_metric_reason(const struct selection *selection,
                                    const struct selected_metric *metric)
{
    const char *reason = metric->reason;

    for (size_t i = 0; !reason && i < metric->input_count; i++)
        reason = selection->events[metric->inputs[i]].reason;
    return reason;
}

static bool same_text(const char *first, const char *second)
{
    return first && second ? strcmp(first, second) == 0 : first == second;
}

bool selections_equal(const struct selection *first, const struct selection *second)
{
    if (first->event_count != second->event_count || first->metric_count != second->metric_count)
        return false;
    for (size_t i = 0; i < first->event_count; i++) {
        const struct selected_event *one = &first->events[i];
        const struct selected_event *other = &second->events[i];

        if (!same_text(one->name, other->name) || !same_text(one->reason, other->reason) ||
            one->part_count != other->part_count)
            return false;
        for (size_t part = 0; part < one->part_count; part++)
            if (!encodings_count_the_same(&one->parts[part], &other->parts[part]))
                return false;
    }
    for (size_t i = 0; i < first->metric_count; i++) {
        const struct selected_metric *one = &first->metrics[i];
        const struct selected_metric *other = &second->metrics[i];

        if (!same_text(one->name, other->name) || !same_text(one->unit, other->unit) ||
            !formulas_equal(one->formula, other->formula))
            return false;
    }
    return true;
}
