#include "noc/mail.h"

#include "base/alloc.h"

void mail_init(struct mail *mail, unsigned workers, unsigned boxes) {
    *mail = (struct mail){.workers = workers,
                          .boxes = boxes,
                          .worker_words = divide_up(workers, 64),
                          .box_words = divide_up(boxes, 64),
                          .outboxes = allocate(workers, sizeof(struct outbox *)),
                          .notice = allocate_aligned(1, sizeof *mail->notice)};
    mail->mailbox_bytes =
        round_up(mail->worker_words * sizeof(uint64_t) + workers * sizeof(struct queue_reader),
                 HOST_CACHE_LINE);
    mail->mailboxes = allocate_aligned(boxes, mail->mailbox_bytes);
    atomic_init(&mail->notice->earliest, NEVER);
    for (unsigned worker = 0; worker < workers; worker++) {
        struct outbox *outbox =
            allocate_aligned(1, sizeof *outbox + boxes * sizeof(struct queue_writer));
        *outbox = (struct outbox){.mail = mail, .earliest = NEVER, .worker = worker};
        mail->outboxes[worker] = outbox;
    }
}

void mail_free(struct mail *mail) {
    for (unsigned worker = 0; worker < mail->workers; worker++) {
        for (unsigned box = 0; box < mail->boxes; box++)
            queue_free(mailbox_reader(mail, box, worker));
        chunk_pool_free(&mail->outboxes[worker]->pool);
        free(mail->outboxes[worker]);
    }
    free(mail->outboxes);
    free(mail->mailboxes);
    free(mail->notice);
}

// Both read first: most workers find the notice already says what they would add.
static void note_boxes(_Atomic uint64_t *noted, uint64_t boxes) {
    if (boxes & ~atomic_load_explicit(noted, memory_order_relaxed))
        atomic_fetch_or_explicit(noted, boxes, memory_order_relaxed);
}

static void note_earliest(_Atomic uint64_t *noted, uint64_t cycle) {
    uint64_t seen = atomic_load_explicit(noted, memory_order_relaxed);
    while (cycle < seen && !atomic_compare_exchange_weak_explicit(
                               noted, &seen, cycle, memory_order_relaxed, memory_order_relaxed))
        continue;
}

void mail_publish(struct outbox *outbox) {
    if (outbox->earliest == NEVER)
        return;
    const struct mail *mail = outbox->mail;
    for (unsigned word = 0; word < mail->box_words; word++) {
        FOR_EACH_BIT (at, outbox->unpublished[word]) {
            unsigned box = 64 * word + at;
            queue_publish(&outbox->writers[box]);
            atomic_fetch_or_explicit(&mailbox_senders(mail, box)[outbox->worker / 64],
                                     bit(outbox->worker % 64), memory_order_release);
        }
        note_boxes(&mail->notice->boxes[word], outbox->unpublished[word]);
        outbox->unpublished[word] = 0;
    }
    note_earliest(&mail->notice->earliest, outbox->earliest);
    outbox->earliest = NEVER;
}

uint64_t mail_wake(struct mail *mail, const struct clock_ratio *to_sm, struct timetable *timetable,
                   unsigned first_unit, unsigned box_shift) {
    struct mail_notice *notice = mail->notice;
    uint64_t earliest = atomic_load_explicit(&notice->earliest, memory_order_relaxed);
    if (earliest == NEVER)
        return NEVER;
    earliest = clock_floor(to_sm, earliest);
    atomic_store_explicit(&notice->earliest, NEVER, memory_order_relaxed);
    for (unsigned word = 0; word < mail->box_words; word++) {
        FOR_EACH_BIT (at, atomic_load_explicit(&notice->boxes[word], memory_order_relaxed))
            timetable_lower(timetable, first_unit + ((64 * word + at) >> box_shift), earliest);
        atomic_store_explicit(&notice->boxes[word], 0, memory_order_relaxed);
    }
    return earliest;
}
