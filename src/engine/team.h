// The workers: the calling thread and `size` - 1 pthreads, which do one job at a time together.
//
// The barrier is a tree. Each worker invites its children, does its own part, then waits for them,
// spinning briefly and then sleeping on a futex. A child that has not turned up by then (the host
// is shared, or oversubscribed) has its part done by its parent, so nobody waits for a thread that
// is not running. Everything written before team_run() is visible to the job, and everything that
// the job writes is visible after it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct placement;
struct team;

// Called once for each worker number, though not always on that worker's thread.
typedef void team_job(void *argument, unsigned worker);

// Starts and places the threads of a placement, which must outlive the team.
struct team *team_create(struct placement *placement);
void team_destroy(struct team *team);

// The first of a series also places the calling thread, until team_release_caller().
void team_run(struct team *team, team_job *job, void *argument);
void team_release_caller(struct team *team);

// Within a job, waits for another worker to set the flag with release, and returns whether it has.
// It gives up after `seconds`, or at once on a crowded host, since that worker may not be running.
bool team_await(const struct team *team, const _Atomic bool *flag, double seconds);
