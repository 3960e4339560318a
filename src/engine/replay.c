#include "engine/replay.h"

#include <math.h>

// A list, since the owner takes from one end and its helpers from the other.
struct unclaimed {
    int first, last;
    unsigned count;
};

struct replayed_worker {
    double busy_until;
    struct unclaimed tasks[TASK_KINDS];
    enum { WORKING, WAITING, DONE } state;
};

struct replay {
    const struct replayed_phase *phase;
    struct replayed_worker *workers;
    struct links {
        int previous, next;
    } * links;
    unsigned sms_left, next_share;
    struct replayed_worker *closer; // of those that have claimed an SM, the last to end one
    double sms_end, gate_opens;
};

static void deal_tasks(struct replay *replay) {
    const struct replayed_phase *phase = replay->phase;
    for (unsigned task = 0; task < phase->task_count; task++) {
        unsigned home = crew_home(phase->crew, phase->units[task], phase->sm_count);
        struct unclaimed *list =
            &replay->workers[home].tasks[task < phase->sm_task_count ? SM_TASKS : MEMORY_TASKS];
        replay->links[task].previous = list->last;
        *(list->count++ ? &replay->links[list->last].next : &list->first) = (int)task;
        list->last = (int)task;
    }
}

static int take_task(const struct replay *replay, struct unclaimed *list, bool from_front) {
    int task = from_front ? list->first : list->last;
    list->count--;
    if (from_front)
        list->first = replay->links[task].next;
    else
        list->last = replay->links[task].previous;
    return task;
}

// Returns how many the worker found.
static unsigned run_claim(struct replay *replay, struct replayed_worker *self,
                          enum task_kind kind) {
    unsigned index = self - replay->workers;
    for (int step = 0, owner; (owner = crew_helped(replay->phase->crew, index, step)) >= 0;
         step++) {
        struct unclaimed *list = &replay->workers[owner].tasks[kind];
        if (!list->count)
            continue;
        unsigned count = step ? 1 : crew_claim_count(list->count);
        for (unsigned left = count; left; left--)
            self->busy_until += replay->phase->seconds[take_task(replay, list, step == 0)];
        return count;
    }
    return 0;
}

static bool run_sms(struct replay *replay, struct replayed_worker *self) {
    unsigned count = run_claim(replay, self, SM_TASKS);
    if (!count)
        return false;
    if (self->busy_until >= replay->sms_end) {
        replay->sms_end = self->busy_until;
        replay->closer = self;
    }
    if (!(replay->sms_left -= count) && replay->phase->closes_epoch) {
        replay->closer->busy_until += replay->phase->list_seconds;
        replay->gate_opens = replay->closer->busy_until + replay->phase->gate_seconds;
        replay->closer->busy_until += replay->phase->blocks_seconds;
    }
    return true;
}

static bool has_passed_gate(const struct replay *replay, const struct replayed_worker *self) {
    return self->busy_until >= replay->gate_opens || (self == replay->closer && !replay->sms_left);
}

static bool apply_share(struct replay *replay, struct replayed_worker *self) {
    if (!has_passed_gate(replay, self) || replay->next_share == replay->phase->share_count)
        return false;
    self->busy_until += replay->phase->share_seconds[replay->next_share++];
    return true;
}

static void take_turn(struct replay *replay, struct replayed_worker *self) {
    if (run_sms(replay, self) || apply_share(replay, self) || run_claim(replay, self, MEMORY_TASKS))
        return;
    self->state = has_passed_gate(replay, self) ? DONE : WAITING;
}

// Call once it is known when the gate opens.
static void end_wait(const struct replay *replay, struct replayed_worker *worker) {
    double gives_up = worker->busy_until + CREW_PATIENCE_SECONDS;
    worker->state = gives_up < replay->gate_opens ? DONE : WORKING;
    worker->busy_until = MIN(gives_up, replay->gate_opens);
}

// The worker that is free first, or NULL if all are done.
static struct replayed_worker *next_worker(const struct replay *replay) {
    struct replayed_worker *next = NULL;
    for (unsigned index = 0; index < replay->phase->crew.threads; index++) {
        struct replayed_worker *worker = &replay->workers[index];
        if (worker->state == WAITING && !replay->sms_left)
            end_wait(replay, worker);
        if (worker->state == WORKING && (!next || worker->busy_until < next->busy_until))
            next = worker;
    }
    return next;
}

double replay_phase(const struct replayed_phase *phase) {
    struct replay replay = {.phase = phase,
                            .workers = allocate(phase->crew.threads, sizeof *replay.workers),
                            .links = allocate(phase->task_count, sizeof *replay.links),
                            .sms_left = phase->sm_task_count,
                            .gate_opens = phase->closes_epoch ? INFINITY : 0};
    deal_tasks(&replay);
    for (struct replayed_worker *worker; (worker = next_worker(&replay));)
        take_turn(&replay, worker);
    double end = 0;
    for (unsigned index = 0; index < phase->crew.threads; index++)
        end = MAX(end, replay.workers[index].busy_until);
    free(replay.links);
    free(replay.workers);
    return end;
}
