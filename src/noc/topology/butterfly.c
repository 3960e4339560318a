// A k-ary n-fly with destination-tag routing: each stage replaces one more digit of a packet's
// position, highest first, with that of its destination. The first stage is a route's first leg;
// after it, only packets whose destinations share two digits can meet.
#include "noc/topology.h"

static unsigned radix_of(const struct layout *layout) {
    return layout->radix ? layout->radix : 4;
}

static void spread(const struct layout *layout, uint32_t *places, unsigned count) {
    unsigned groups = divide_up(count, layout->concentration);
    for (unsigned end = 0; end < count; end++)
        places[end] = (uint64_t)(end / layout->concentration) * layout->width / groups;
}

static bool lay_out(struct layout *layout) {
    if (layout->radix == 1)
        return false;
    unsigned inputs = divide_up(MAX(layout->sms, layout->slices), layout->concentration);
    layout->width = radix_of(layout);
    for (layout->depth = 1; layout->width < inputs; layout->depth++)
        layout->width *= radix_of(layout);
    layout->links = layout->width * layout->depth;
    spread(layout, layout->places, layout->sms);
    spread(layout, layout->places + layout->sms, layout->slices);
    return true;
}

// What the digits that are still the source's after a stage can count to.
static uint32_t kept_after(const struct layout *layout, unsigned stage) {
    uint32_t kept = 1;
    while (++stage < layout->depth)
        kept *= radix_of(layout);
    return kept;
}

static uint32_t link_of(const struct layout *layout, struct leg leg, unsigned hop) {
    unsigned stage = leg.index + hop;
    if (stage == (leg.index ? layout->depth : 1))
        return NO_LINK;
    uint32_t kept = kept_after(layout, stage);
    return stage * layout->width + leg.to - leg.to % kept + leg.from % kept;
}

static unsigned section_of(const struct layout *layout, struct leg leg) {
    return (leg.index ? leg.to : link_of(layout, leg, 0)) / kept_after(layout, 1);
}

const struct topology topology_butterfly = {lay_out, section_of, link_of};
