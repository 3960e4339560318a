#include "mem/gpc_port.h"

#include "base/alloc.h"

// Shorter windows would hold too few replies to judge by.
enum { LEAST_WINDOW_CYCLES = 256 };

void gpc_ports_init(struct gpc_ports *ports, const struct network *replies,
                    const struct config *config) {
    double port_bytes =
        (double)config->noc_reply_width * config->noc_flit_size * config->noc_reply_efficiency;
    *ports = (struct gpc_ports){.sms = config->sm_count,
                                .gpcs = config->noc_gpcs,
                                .window_shift =
                                    highest_bit(MAX(replies->latency, LEAST_WINDOW_CYCLES) - 1) + 1,
                                .sector_ticks = (uint32_t)(SECTOR_BYTES * CYCLE_TICKS / port_bytes),
                                .notes = allocate_aligned(config->sm_count, sizeof *ports->notes)};
    if (!replies->fabric)
        ports->window_bytes = (uint64_t)config->noc_gpc_bytes_per_cycle << ports->window_shift;
}

void gpc_ports_free(struct gpc_ports *ports) {
    free(ports->notes);
}

static uint64_t bytes_taken(const struct gpc_ports *ports, unsigned sm, uint64_t window) {
    const struct gpc_note *note = &ports->notes[sm].by_window[window % GPC_NOTES];
    return note->window == window ? note->sectors * SECTOR_BYTES : 0;
}

// The bytes that the SM may take in a window, judged by `window`; 0 if the port had room for
// bursts.
static uint64_t share_bytes(const struct gpc_ports *ports, unsigned sm, uint64_t window) {
    uint64_t own = bytes_taken(ports, sm, window), total = 0, members = 0;
    // An SM far below an even share is never held back, and need not look at the others.
    if (!ports->window_bytes || 2 * own * ports->sms <= ports->window_bytes * ports->gpcs)
        return 0;
    for (unsigned pair = sm / 2 % ports->gpcs; 2 * pair < ports->sms; pair += ports->gpcs)
        for (unsigned member = 2 * pair; member < MIN(2 * pair + 2, ports->sms);
             member++, members++)
            total += bytes_taken(ports, member, window);
    if (4 * total < 3 * ports->window_bytes)
        return 0;
    return divide_up(ports->window_bytes * MAX(own * members, total), total * MAX(members, 1));
}

void gpc_begin_window(const struct gpc_ports *ports, struct gpc_share *share, unsigned sm,
                      uint64_t cycle) {
    uint64_t window = cycle >> ports->window_shift, bytes = share_bytes(ports, sm, window - 2);
    uint64_t window_ticks = (uint64_t)CYCLE_TICKS << ports->window_shift;
    share->sector_ticks = MAX(ports->sector_ticks, bytes ? SECTOR_BYTES * window_ticks / bytes : 0);
    share->window_end = (window + 1) << ports->window_shift;
    share->note = &ports->notes[sm].by_window[window % GPC_NOTES];
    *share->note = (struct gpc_note){.window = window};
}
