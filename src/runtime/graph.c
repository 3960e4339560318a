#include "runtime/graph.h"

const struct object_kind graph_kind = {graph_destroy}, executable_graph_kind = {graph_destroy};
const struct object_kind embedded_graph_kind = {NULL}, node_kind = {NULL},
                         user_object_kind = {NULL};

bool nodes_contain(const node_array *nodes, const struct node *node) {
    ARRAY_FOR_EACH (other, *nodes)
        if (*other == node)
            return true;
    return false;
}

// False if it was not there.
static bool nodes_remove(node_array *nodes, const struct node *node) {
    for (size_t index = 0; index < nodes->count; index++)
        if (nodes->items[index] == node) {
            ARRAY_REMOVE(*nodes, index);
            return true;
        }
    return false;
}

struct graph *graph_create(struct context *context, const struct object_kind *kind) {
    struct graph *graph = NEW(struct graph);
    context_track(context, graph, kind);
    return graph;
}

bool node_connect(struct node *from, struct node *to) {
    if (nodes_contain(&to->dependencies, from))
        return false;
    ARRAY_PUSH(to->dependencies, from);
    ARRAY_PUSH(from->dependents, to);
    return true;
}

bool node_disconnect(struct node *from, struct node *to) {
    return nodes_remove(&to->dependencies, from) && nodes_remove(&from->dependents, to);
}

struct node *graph_add(struct context *context, struct graph *graph, struct operation operation,
                       struct node *const *dependencies, size_t count) {
    struct node *node = NEW(struct node);
    node->graph = graph;
    node->operation = operation;
    node->id = ++context->ids_made;
    for (size_t index = 0; index < count; index++)
        node_connect(dependencies[index], node);
    ARRAY_PUSH(graph->nodes, node);
    context_track(context, node, &node_kind);
    return node;
}

struct graph *graph_clone(struct context *context, const struct graph *graph,
                          const struct object_kind *kind) {
    struct graph *clone = graph_create(context, kind);
    ARRAY_FOR_EACH (node, graph->nodes) {
        (*node)->twin =
            graph_add(context, clone, operation_clone(context, &(*node)->operation), NULL, 0);
        (*node)->twin->origin_id = (*node)->id;
    }
    ARRAY_FOR_EACH (node, graph->nodes)
        ARRAY_FOR_EACH (dependency, (*node)->dependencies)
            node_connect((*dependency)->twin, (*node)->twin);
    ARRAY_FOR_EACH (entry, graph->defaults)
        ARRAY_PUSH(clone->defaults, *entry);
    graph_share_user_objects(clone, graph);
    return clone;
}

void node_replace(struct context *context, struct node *node, struct operation operation) {
    operation_clear(context, &node->operation);
    node->operation = operation;
    free(node->arguments);
    node->arguments = NULL;
}

static void free_node(struct context *context, struct node *node) {
    context_untrack(context, node);
    node_replace(context, node, EMPTY_OPERATION);
    lookup_free_values(&node->hints);
    ARRAY_FREE(node->dependencies);
    ARRAY_FREE(node->dependents);
    free(node);
}

void node_destroy(struct context *context, struct node *node) {
    while (node->dependencies.count)
        node_disconnect(node->dependencies.items[0], node);
    while (node->dependents.count)
        node_disconnect(node, node->dependents.items[0]);
    nodes_remove(&node->graph->nodes, node);
    free_node(context, node);
}

void graph_destroy(struct context *context, void *object) {
    struct graph *graph = object;
    context_untrack(context, graph);
    ARRAY_FOR_EACH (node, graph->nodes)
        free_node(context, *node);
    ARRAY_FOR_EACH (user_object, graph->user_objects)
        user_object_release(context, *user_object, 1);
    work_hold(&graph->last_launch, NULL);
    ARRAY_FREE(graph->nodes);
    ARRAY_FREE(graph->order);
    ARRAY_FREE(graph->defaults);
    ARRAY_FREE(graph->user_objects);
    free(graph);
}

struct node *graph_find_clone(const struct graph *graph, const struct node *original) {
    ARRAY_FOR_EACH (node, graph->nodes) {
        const struct operation *operation = &(*node)->operation;
        struct node *found = (*node)->origin_id == original->id ? *node
                             : holds_graph(operation) ? graph_find_clone(operation->graph, original)
                                                      : NULL;
        if (found)
            return found;
    }
    return NULL;
}

void graph_share_user_objects(struct graph *to, const struct graph *from) {
    ARRAY_FOR_EACH (object, from->user_objects) {
        (*object)->references++;
        ARRAY_PUSH(to->user_objects, *object);
    }
}

void user_object_release(struct context *context, struct user_object *object, uint64_t count) {
    object->references -= count;
    if (object->references)
        return;
    context_untrack(context, object);
    object->destroy(object->data);
    free(object);
}
