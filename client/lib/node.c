/* Looking things up in a document. */
#include "client/lib/document.h"

#include <locale.h>
#include <math.h>
#include <string.h>

size_t node_count(const struct node *node)
{
    size_t count = 0;

    if (!node)
        return 0;
    for (const struct node *item = node + 1; item < node_next(node); item = node_next(item))
        count++;
    return node->type == NODE_OBJECT ? count / 2 : count;
}

const struct node *node_member(const struct node *object, const char *name)
{
    if (!node_is(object, NODE_OBJECT))
        return NULL;
    for (const struct node *key = object + 1; key < node_next(object); key = node_next(key + 1)) {
        if (key->text[0] == name[0] && strcmp(key->text, name) == 0)
            return key + 1;
    }
    return NULL;
}

const char *node_string(const struct node *node)
{
    return node_is(node, NODE_STRING) ? node->text : NULL;
}

bool node_unsigned(const struct node *node, uint64_t *number)
{
    /* Nineteen digits always fit, and hold every count that the daemon writes as an integer. */
    if (!node_is(node, NODE_INTEGER) || node->text[0] == '-' || node->length > 19)
        return false;
    *number = 0;
    for (const char *digit = node->text; *digit; digit++)
        *number = *number * 10 + (uint64_t)(*digit - '0');
    return true;
}

/* The program's own locale may expect a decimal comma. */
static double convert_real(const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);

    if (!plain)
        return NAN;

    double number = strtod_l(text, NULL, plain);

    freelocale(plain);
    return isfinite(number) ? number : NAN;
}

double node_number(const struct node *node)
{
    uint64_t count;

    if (node_unsigned(node, &count))
        return (double)count;
    return node_is(node, NODE_INTEGER) || node_is(node, NODE_REAL) ? convert_real(node->text) : NAN;
}
