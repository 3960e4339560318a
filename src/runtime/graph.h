// Graphs: operations with dependencies, made once and launched many times. An executable graph is
// a clone whose nodes remember which they were cloned from.
#pragma once

#include "runtime/stream.h"

struct node {
    struct graph *graph;
    struct operation operation;
    node_array dependencies, dependents;
    uint64_t id, origin_id;
    bool disabled;
    struct lookup hints; // as a stream's
    void **arguments; // owned: a list that the program was given, such as of a kernel's parameters

    // Scratch, for one pass over the graph.
    union {
        struct node *twin;
        struct work *work;
        size_t count;
    };
};

// A resource of the program's that must outlive the graphs that use it.
struct user_object {
    void (*destroy)(void *data);
    void *data;
    uint64_t references;
};

// The value that a condition has when a launch starts.
struct condition_default {
    uint64_t condition, value;
};

struct graph {
    node_array nodes;
    ARRAY(struct condition_default) defaults;
    ARRAY(struct user_object *) user_objects; // one entry for each reference

    // If executable.
    uint64_t flags;
    node_array order; // each node after those that it depends on
    struct work *last_launch;
};

// An embedded graph belongs to a node or to a capture.
extern const struct object_kind graph_kind, embedded_graph_kind, executable_graph_kind;
extern const struct object_kind node_kind, user_object_kind;

struct graph *graph_create(struct context *context, const struct object_kind *kind);
struct graph *graph_clone(struct context *context, const struct graph *graph,
                          const struct object_kind *kind);
void graph_destroy(struct context *context, void *object);

// Takes the operation over. The dependencies must be distinct nodes of the graph.
struct node *graph_add(struct context *context, struct graph *graph, struct operation operation,
                       struct node *const *dependencies, size_t count);
void node_replace(struct context *context, struct node *node, struct operation operation);
void node_destroy(struct context *context, struct node *node);
// False if the edge is already there, or is not there.
bool node_connect(struct node *from, struct node *to);
bool node_disconnect(struct node *from, struct node *to);
// The node that was cloned from `original`, looking in embedded graphs too; NULL if none.
struct node *graph_find_clone(const struct graph *graph, const struct node *original);

bool nodes_contain(const node_array *nodes, const struct node *node);

void graph_share_user_objects(struct graph *to, const struct graph *from);
void user_object_release(struct context *context, struct user_object *object, uint64_t count);
