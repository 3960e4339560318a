#include "rig.h"

#include <criterion/criterion.h>

// Word n becomes the SM that ran block n.
#define NOTE_SM "mov.u32 %r2, %smid; mad.wide.u32 %d2, %r1, 4, %d0; st.global.u32 [%d2], %r2;"

Test(dispatcher, each_policy_places_blocks_its_own_way) {
    const struct {
        const char *settings;
        uint32_t sms[6];
    } cases[] = {
        {"sm.count=3;launch.block_scheduler=round_robin", {0, 1, 2, 0, 1, 2}},
        {"sm.count=3;launch.block_scheduler=least_loaded", {0, 1, 2, 0, 1, 2}},
        {"sm.count=3;launch.block_scheduler=depth_first;sm.max_blocks=2", {0, 0, 1, 1, 2, 2}},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct rig_result result =
            rig_run((struct rig){.body = NOTE_SM, .blocks = 6, .settings = cases[index].settings});
        cr_expect_arr_eq(result.words, cases[index].sms, sizeof cases[index].sms, "%s",
                         cases[index].settings);
    }
}

static uint64_t cycles_of(unsigned blocks, const char *settings) {
    return rig_run((struct rig){.blocks = blocks, .settings = settings}).counters.cycles;
}

Test(dispatcher, blocks_start_at_the_configured_rate) {
    const char *settings = "icache.perfect=true;launch.blocks_per_cycle=0.25";
    cr_expect_eq(cycles_of(2000, settings) - cycles_of(1000, settings), 4000);
}

Test(dispatcher, a_launch_ends_when_the_last_of_its_blocks_has_been_noted) {
    // All of the smaller grid is on the GPU at once.
    const char *settings = "icache.perfect=true;launch.ends_per_cycle=0.125";
    cr_expect_eq(cycles_of(1000, settings) - cycles_of(1, settings), 999 * 8);
    cr_expect_eq(cycles_of(9000, settings) - cycles_of(1000, settings), 8000 * 8);
}

Test(dispatcher, a_block_is_replaced_after_the_block_latency) {
    uint64_t quick = cycles_of(11, "sm.count=1;sm.max_blocks=1;launch.block_latency=200");
    uint64_t slow = cycles_of(11, "sm.count=1;sm.max_blocks=1;launch.block_latency=333");
    cr_expect_eq(slow - quick, 10 * 133);
}
