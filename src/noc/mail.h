// The host's side of a network: a queue from each worker to each mailbox, and bitmaps that say
// which are not empty. A mailbox is emptied by whichever worker runs its unit.
//
// A receiver may find packets that were sent in the current quantum. That cannot show, since they
// arrive after its end.
#pragma once

#include "noc/clock.h"
#include "noc/queue.h"
#include "noc/timetable.h"

enum { MAIL_MAX_BOXES = 2048, MAIL_BOX_WORDS = (MAIL_MAX_BOXES + 63) / 64 };

// One worker's.
struct outbox {
    struct mail *mail;
    uint64_t earliest; // cycle of any packet not yet published, or NEVER
    struct chunk_pool pool;
    unsigned worker;
    uint64_t unpublished[MAIL_BOX_WORDS]; // by mailbox
    struct queue_writer writers[];
};

// Which mailboxes got mail since mail_wake(). Workers add to it as they publish, so that the
// serial collection does not depend on their number. The quantum's barrier orders the two.
struct mail_notice {
    _Atomic uint64_t earliest;
    _Atomic uint64_t boxes[MAIL_BOX_WORDS];
};

struct mail {
    unsigned workers, boxes, worker_words, box_words;
    struct outbox **outboxes;
    // Each mailbox has host cache lines of its own: a bit for each worker that has published to it
    // (set with release, cleared with acquire), then a reader for each worker.
    char *mailboxes;
    size_t mailbox_bytes;
    struct mail_notice *notice;
};

void mail_init(struct mail *mail, unsigned workers, unsigned boxes);
void mail_free(struct mail *mail);

void mail_publish(struct outbox *outbox);
// Between quanta: wakes unit first_unit + (box >> box_shift) for each box with new mail, by an SM
// cycle that is not after its arrival. Returns that cycle, or NEVER if there is no new mail.
uint64_t mail_wake(struct mail *mail, const struct clock_ratio *to_sm, struct timetable *timetable,
                   unsigned first_unit, unsigned box_shift);

static inline _Atomic uint64_t *mailbox_senders(const struct mail *mail, unsigned box) {
    return (_Atomic uint64_t *)(mail->mailboxes + box * mail->mailbox_bytes);
}

static inline struct queue_reader *mailbox_reader(const struct mail *mail, unsigned box,
                                                  unsigned worker) {
    return (struct queue_reader *)(mailbox_senders(mail, box) + mail->worker_words) + worker;
}

static ALWAYS_INLINE void mail_post(struct outbox *outbox, unsigned box, struct packet packet) {
    outbox->unpublished[box / 64] |= bit(box % 64);
    outbox->earliest = MIN(outbox->earliest, packet.cycle);
    *queue_add(&outbox->writers[box], mailbox_reader(outbox->mail, box, outbox->worker),
               &outbox->pool) = packet;
}

// Calls `receive` for each packet in the mailbox, in an order that depends on the host.
// `outbox` is that of the worker that calls.
static ALWAYS_INLINE void mail_drain(struct outbox *outbox, unsigned box,
                                     void (*receive)(void *, const struct packet *),
                                     void *receiver) {
    const struct mail *mail = outbox->mail;
    _Atomic uint64_t *senders = mailbox_senders(mail, box);
    for (unsigned word = 0; word < mail->worker_words; word++) {
        if (!atomic_load_explicit(&senders[word], memory_order_relaxed))
            continue;
        uint64_t workers = atomic_exchange_explicit(&senders[word], 0, memory_order_acquire);
        // With many workers each has a packet or two, in its own core's cache.
        FOR_EACH_BIT (worker, workers)
            queue_prefetch(mailbox_reader(mail, box, 64 * word + worker));
        FOR_EACH_BIT (worker, workers)
            queue_drain(mailbox_reader(mail, box, 64 * word + worker), &outbox->pool, receive,
                        receiver);
    }
}
