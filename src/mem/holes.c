#include "mem/holes.h"

#include "base/bits.h"

// A treap, ordered by place.
struct hole {
    struct stretch stretch;
    uint64_t largest_count; // here or below
    struct hole *lower, *upper;
};

struct halves {
    struct hole *lower, *upper;
};

// As good as random, whatever the spacing of the holes.
static uint64_t priority(const struct hole *hole) {
    uint64_t bits = hole->stretch.first * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
}

static uint64_t largest_count(const struct hole *tree) {
    return tree ? tree->largest_count : 0;
}

static struct hole *link_up(struct hole *hole, struct hole *lower, struct hole *upper) {
    uint64_t below = MAX(largest_count(lower), largest_count(upper));
    *hole = (struct hole){hole->stretch, MAX(hole->stretch.count, below), lower, upper};
    return hole;
}

static struct hole *join(struct hole *lower, struct hole *upper) {
    if (!lower || !upper)
        return lower ? lower : upper;
    return priority(lower) > priority(upper)
               ? link_up(lower, lower->lower, join(lower->upper, upper))
               : link_up(upper, join(lower, upper->lower), upper->upper);
}

// The holes that start below `first`, and the others.
static struct halves split(struct hole *tree, uint64_t first) {
    if (!tree)
        return (struct halves){0};
    if (tree->stretch.first < first) {
        struct halves rest = split(tree->upper, first);
        return (struct halves){link_up(tree, tree->lower, rest.lower), rest.upper};
    }
    struct halves rest = split(tree->lower, first);
    return (struct halves){rest.lower, link_up(tree, rest.upper, tree->upper)};
}

static void free_tree(struct hole *tree) {
    if (!tree)
        return;
    free_tree(tree->lower);
    free_tree(tree->upper);
    free(tree);
}

// Puts one hole, or none if `made` is empty, in place of those that start within `old`.
static void replace(struct holes *holes, struct stretch old, struct stretch made) {
    struct halves below = split(holes->root, old.first);
    struct halves above = split(below.upper, old.first + old.count);
    free_tree(above.lower);
    struct hole *hole = made.count ? NEW(struct hole) : NULL;
    if (hole)
        *hole = (struct hole){.stretch = made, .largest_count = made.count};
    holes->root = join(join(below.lower, hole), above.upper);
}

uint64_t holes_take(struct holes *holes, uint64_t count) {
    for (const struct hole *hole = holes->root; hole && hole->largest_count >= count;) {
        struct stretch found = hole->stretch;
        if (largest_count(hole->lower) >= count) {
            hole = hole->lower;
        } else if (found.count < count) {
            hole = hole->upper;
        } else {
            replace(holes, found, (struct stretch){found.first + count, found.count - count});
            return found.first;
        }
    }
    return 0;
}

struct stretch holes_give(struct holes *holes, struct stretch freed) {
    // The way to a place passes both of its neighbours.
    for (const struct hole *hole = holes->root; hole;) {
        struct stretch near = hole->stretch;
        hole = near.first < freed.first ? hole->upper : hole->lower;
        if (near.first + near.count == freed.first || freed.first + freed.count == near.first)
            freed = (struct stretch){MIN(near.first, freed.first), near.count + freed.count};
    }
    replace(holes, freed, freed);
    return freed;
}

void holes_truncate(struct holes *holes, uint64_t first) {
    struct halves halves = split(holes->root, first);
    free_tree(halves.upper);
    holes->root = halves.lower;
}
