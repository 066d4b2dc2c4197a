/*
 * A parsed JSON text. A reading can hold tens of thousands of numbers, and a tree with one
 * allocation for each would cost more than the rest of a scrape. So a document is one flat array
 * of nodes in the order of the text, and a number is converted only when someone asks for it.
 */
#pragma once

#include <stdatomic.h>

#include "client/lib/failure.h"

/* The longest text, which also keeps a node's fields in range. */
#define DOCUMENT_MAX_LENGTH ((size_t)128 << 20)

enum node_type {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_INTEGER,
    NODE_REAL,
    NODE_STRING,
    NODE_ARRAY,
    NODE_OBJECT,
};

/* What a container holds follows it directly; in an object, names and values alternate. */
struct node {
    /* A scalar's text, decoded and with a NUL. */
    const char *text;
    /* Of its source. */
    uint32_t length;
    /* This node and all that it holds. */
    unsigned size : 28;
    unsigned type : 4;
};

struct document {
    /* The readings of a batch share one document, and may go to different threads. */
    atomic_uint references;
    struct node *nodes;
    char *decoded;
    char source[];
};

/* Fails with PMUD_ERROR_PROTOCOL on bad syntax, and with PMUD_ERROR_SYSTEM. */
struct document *document_parse(const char *text, size_t length, struct pmud_error *error);
struct document *document_keep(struct document *document);
void document_release(struct document *document);
/* A node's own JSON text. That of any container around it is cut short from then on. */
const char *document_cut_source(struct document *document, const struct node *node);

static inline void release_document(struct document **document)
{
    document_release(*document);
}

/* All of these accept NULL and nodes of the wrong type, and then find nothing. */

static inline bool node_is(const struct node *node, enum node_type type)
{
    return node && node->type == type;
}

static inline const struct node *node_next(const struct node *node)
{
    return node + node->size;
}

/* Of an array's items or an object's members. */
size_t node_count(const struct node *node);
const struct node *node_member(const struct node *object, const char *name);
const char *node_string(const struct node *node);
bool node_unsigned(const struct node *node, uint64_t *number);
/* NaN unless it is a number that a double can hold. */
double node_number(const struct node *node);
