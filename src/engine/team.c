#include "engine/team.h"

#include "base/alloc.h"
#include "base/bits.h"
#include "base/clock.h"
#include "base/error.h"
#include "engine/placement.h"

#include <fenv.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FAN_OUT = 4 };
// About 100 microseconds: longer than the serial step between quanta, shorter than a time slice.
enum { SPINS_BEFORE_SLEEP = 4000 };

// A parent moves its child from IDLE to INVITED, and back if it takes the part over. The child
// moves itself from INVITED to WORKING, and then to IDLE. Each move releases, and each wait
// acquires.
enum seat_state { IDLE, INVITED, WORKING, DISMISSED, STATE_BITS = 3, SLEEPER = 4 };

struct seat {
    _Alignas(HOST_CACHE_LINE) _Atomic uint32_t state; // with SLEEPER if someone is in futex_wait
    struct team *team;
    pthread_t thread;
};

struct team {
    unsigned size, spins;
    team_job *job;
    void *argument;
    struct placement *placement;
    bool caller_placed;
    struct seat *seats; // the first, the caller's, is not used
};

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static uint32_t wait_while(struct seat *seat, enum seat_state unwanted) {
    for (unsigned spins = 0;; spins++) {
        uint32_t state = atomic_load_explicit(&seat->state, memory_order_acquire);
        if ((state & STATE_BITS) != unwanted)
            return state;
        if (spins < seat->team->spins)
            relax();
        else if (atomic_compare_exchange_strong(&seat->state, &state, unwanted | SLEEPER))
            syscall(SYS_futex, &seat->state, FUTEX_WAIT_PRIVATE, unwanted | SLEEPER, NULL);
    }
}

static void announce(struct seat *seat, enum seat_state state) {
    if (atomic_exchange_explicit(&seat->state, state, memory_order_acq_rel) & SLEEPER)
        syscall(SYS_futex, &seat->state, FUTEX_WAKE_PRIVATE, 2);
}

static bool take_invitation(struct seat *seat, enum seat_state next) {
    uint32_t expected = INVITED;
    return atomic_compare_exchange_strong(&seat->state, &expected, next);
}

static void do_part(struct team *team, unsigned worker) {
    unsigned first = worker * FAN_OUT + 1, end = MIN(first + FAN_OUT, team->size);
    for (unsigned child = first; child < end; child++)
        announce(&team->seats[child], INVITED);
    team->job(team->argument, worker);
    for (unsigned child = first; child < end; child++)
        if (take_invitation(&team->seats[child], IDLE))
            do_part(team, child);
    for (unsigned child = first; child < end; child++)
        wait_while(&team->seats[child], WORKING);
}

static void *serve(void *argument) {
    struct seat *seat = argument;
    struct team *team = seat->team;
    unsigned worker = seat - team->seats;
    pthread_setname_np(pthread_self(), "warpmill");
    placement_bind_worker(team->placement, worker);
    fesetenv(FE_DFL_ENV);
    while (wait_while(seat, IDLE) != DISMISSED) {
        if (take_invitation(seat, WORKING)) {
            do_part(team, worker);
            announce(seat, IDLE);
        }
    }
    return NULL;
}

struct team *team_create(struct placement *placement) {
    unsigned size = placement_workers(placement);
    struct team *team = NEW(struct team);
    team->size = size;
    team->seats = allocate_aligned(size, sizeof *team->seats);
    team->placement = placement;
    // With more threads than CPUs, a spinning thread only keeps a working one off its CPU.
    team->spins = placement_is_crowded(team->placement) ? 0 : SPINS_BEFORE_SLEEP;

    // The program's signal handlers must run on its own threads.
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (unsigned worker = 1; worker < size; worker++) {
        struct seat *seat = &team->seats[worker];
        seat->team = team;
        int failure = pthread_create(&seat->thread, NULL, serve, seat);
        if (failure)
            fatal("cannot start thread %u of %u: %s; lower --threads", worker + 1, size,
                  strerror(failure));
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return team;
}

void team_destroy(struct team *team) {
    for (unsigned worker = 1; worker < team->size; worker++) {
        announce(&team->seats[worker], DISMISSED);
        pthread_join(team->seats[worker].thread, NULL);
    }
    free(team->seats);
    free(team);
}

void team_run(struct team *team, team_job *job, void *argument) {
    if (!team->caller_placed)
        placement_bind_caller(team->placement);
    team->caller_placed = true;
    team->job = job;
    team->argument = argument;
    do_part(team, 0);
}

void team_release_caller(struct team *team) {
    if (team->caller_placed)
        placement_restore_caller(team->placement);
    team->caller_placed = false;
}

bool team_await(const struct team *team, const _Atomic bool *flag, double seconds) {
    double deadline = team->spins ? host_seconds() + seconds : 0;
    while (!atomic_load_explicit(flag, memory_order_acquire)) {
        if (host_seconds() >= deadline)
            return false;
        relax();
    }
    return true;
}
