#include "noc/mail.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>

enum { SENDERS = 2, PACKETS = 100000 };

static void *send_all(void *argument) {
    struct outbox *outbox = argument;
    for (uint32_t token = 0; token < PACKETS; token++) {
        mail_post(outbox, 69,
                  (struct packet){.cycle = 7 + token, .token = token, .source = outbox->worker});
        if (token % 37 == 0 || token % 1000 == CHUNK_PACKETS - 1)
            mail_publish(outbox);
    }
    mail_publish(outbox);
    return NULL;
}

struct tally {
    uint32_t received[SENDERS], out_of_order;
};

static void receive(void *receiver, const struct packet *packet) {
    struct tally *tally = receiver;
    tally->out_of_order += packet->token != tally->received[packet->source]++;
}

Test(mail, each_senders_packets_arrive_once_and_in_order) {
    struct mail mail;
    mail_init(&mail, SENDERS + 1, 70);
    pthread_t threads[SENDERS];
    for (unsigned sender = 0; sender < SENDERS; sender++)
        pthread_create(&threads[sender], NULL, send_all, mail.outboxes[sender]);
    struct tally tally = {0};
    while (tally.received[0] + tally.received[1] < SENDERS * PACKETS) {
        mail_drain(mail.outboxes[SENDERS], 69, receive, &tally);
        sched_yield();
    }
    for (unsigned sender = 0; sender < SENDERS; sender++)
        pthread_join(threads[sender], NULL);
    cr_expect_eq(tally.out_of_order, 0);
    struct timetable timetable = timetable_create(128);
    struct clock_ratio same = clock_ratio_of(1, 1);
    cr_expect_eq(mail_wake(&mail, &same, &timetable, 40, 1), 7);
    cr_expect(timetable.pending[0] == 0 && timetable.pending[1] == bit(40 + 69 / 2 - 64));
    cr_expect_eq(timetable_first(&timetable), 7);
    cr_expect_eq(mail_wake(&mail, &same, &timetable, 40, 1), NEVER);
    timetable_free(&timetable);
    mail_free(&mail);
}
