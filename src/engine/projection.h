// Projects a one-thread run onto more threads. Each quantum's measured task times are replayed
// through the engine's own policy for placing and sharing tasks; each commit is divided as its
// addresses would divide it. NUMA, shared caches and memory bandwidth are left out.
//
// An interrupt that lands in a task would pass for work that no other thread could share. But every
// run does the same tasks in the same order, so a file keeps each one's shortest time over runs.
#pragma once

#include "engine/stint.h"

bool projection_open(struct gpu *gpu, struct error *error);
void projection_close(struct gpu *gpu);

// For work that more threads would have shared, just after it ran on one.
void project_quantum(struct gpu *gpu, struct closing_time closing);
void project_commit(struct gpu *gpu, double seconds);
