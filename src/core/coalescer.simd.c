// Turns the lanes' addresses into the lines and sectors that the L1 sees.

#include "core/addresses.h"

static ALWAYS_INLINE uint8_t sector_range(uint64_t first, uint64_t end) {
    return low_bits(end) & ~low_bits(first);
}

static ALWAYS_INLINE bool is_atomic(const struct trace_access *access) {
    return access->operation == L1_ATOMIC || access->operation == L1_REDUCTION;
}

// How many lines want each of the L1's banks, as binary numbers with a word for each digit.
struct bank_depths {
    uint32_t digits[6];
};

static ALWAYS_INLINE void add_banks(struct bank_depths *depths, uint32_t banks) {
    for (unsigned digit = 0; digit < COUNT_OF(depths->digits); digit++) {
        uint32_t carries = depths->digits[digit] & banks;
        depths->digits[digit] ^= banks;
        banks = carries;
    }
}

static ALWAYS_INLINE unsigned greatest_depth(const struct bank_depths *depths) {
    uint32_t deepest = UINT32_MAX, depth = 0;
    for (unsigned digit = COUNT_OF(depths->digits); digit--;) {
        uint32_t set = deepest & depths->digits[digit];
        depth = 2 * depth + (set != 0);
        deepest = set ? set : deepest;
    }
    return depth;
}

static ALWAYS_INLINE uint32_t union_of(const row *sets, lane_mask lanes) {
    uint32_t all = sets->u32[lowest_bit(lanes)];
    if (lanes & (lanes - 1))
        FOR_EACH_LANE (lane)
            all |= sets->u32[lane] & -(lanes >> lane & 1);
    return all;
}

// A bit for each byte of `words` that is not 0.
static ALWAYS_INLINE uint8_t sectors_of(uint32_t words) {
    uint32_t tops = (((words & 0x7f7f7f7f) + 0x7f7f7f7f) | words) & 0x80808080;
    return tops * 0x204081 >> 28;
}

// `operations` is as for struct line_access.
static ALWAYS_INLINE void coalesce_span(struct trace_access *access, uint64_t start, uint64_t end,
                                        unsigned operations) {
    for (uint64_t line = start & -LINE_BYTES; line < end; line += LINE_BYTES) {
        uint64_t from = MAX(start, line) - line, to = MIN(end - line, LINE_BYTES);
        trace_add_line(
            access,
            (struct line_access){
                .line = line / LINE_BYTES,
                .sectors = sector_range(from / SECTOR_BYTES, divide_up(to, SECTOR_BYTES)),
                .full_sectors = sector_range(divide_up(from, SECTOR_BYTES), to / SECTOR_BYTES),
                .operations = operations,
            });
        operations = is_atomic(access) ? operations : 0;
    }
}

static ALWAYS_INLINE void coalesce_lanes(struct trace_access *access, const struct addresses *at,
                                         uint64_t simulated_base, unsigned bytes, bool writes) {
    // Offsets from the first line, which cannot overflow since the lanes share an allocation.
    uint64_t origin = (simulated_base + at->least) & -LINE_BYTES;
    uint32_t shift = simulated_base - origin;
    row lines, sectors, banks;
    FOR_EACH_LANE (lane) {
        lines.u32[lane] = (at->low.u32[lane] + shift) / LINE_BYTES;
        sectors.u32[lane] = (at->low.u32[lane] + shift) / SECTOR_BYTES % LINE_SECTORS;
        banks.u32[lane] = 1U << (at->low.u32[lane] + shift) / sizeof(uint32_t) % WARP_SIZE;
    }
    lane_mask in_sector[LINE_SECTORS];
    for (unsigned sector = 0; writes && sector < LINE_SECTORS; sector++)
        in_sector[sector] = lanes_equal(&sectors, sector);

    struct bank_depths depths = {0};
    for (lane_mask rest = at->lanes; rest;) {
        uint32_t index = lines.u32[lowest_bit(rest)];
        lane_mask lanes = rest & lanes_equal(&lines, index);
        struct line_access line = {.line = origin / LINE_BYTES + index};
        uint32_t words = union_of(&banks, lanes);
        line.sectors = sectors_of(words);
        for (unsigned sector = 0; writes && sector < LINE_SECTORS; sector++)
            line.full_sectors |= (count_bits(lanes & in_sector[sector]) * bytes >= SECTOR_BYTES)
                                 << sector;
        rest &= ~lanes;
        if (writes && is_atomic(access)) {
            line.operations = most_lanes_alike(&at->low, lanes);
        } else {
            // Elements are aligned, so two conflict just when their first words do.
            add_banks(&depths, words);
            line.operations = rest ? 0 : greatest_depth(&depths);
        }
        trace_add_line(access, line);
    }
}

void SIMD(coalesce)(struct trace_access *access, const struct addresses *at,
                    uint64_t simulated_base, unsigned bytes) {
    uint64_t start = simulated_base + at->least, end = simulated_base + at->most + bytes;
    unsigned lane_count = count_bits(at->lanes);
    if (at->least == at->most)
        coalesce_span(access, start, end, is_atomic(access) ? lane_count : 1);
    else if (at->unit_stride && end - start == (uint64_t)lane_count * bytes)
        coalesce_span(access, start, end,
                      is_atomic(access) ? 1 : divide_up(end - start, LINE_BYTES));
    else if (access->operation == L1_LOAD)
        coalesce_lanes(access, at, simulated_base, bytes, false);
    else
        coalesce_lanes(access, at, simulated_base, bytes, true);
}
