// --check memory: finds reads of bytes that nothing has written, and accesses to the margins of
// variables and to the parts of an allocation that are not handed out. (core/fault.c turns stray
// accesses into errors.)
//
// A checked program's ops get another handler, so other runs pay nothing. Shadows follow the
// rule of the memory that they describe, so what is found does not depend on the host: those of
// shared and local memory are the SM's own, and global ones change at the commit.
#pragma once

#include "core/program.h"

struct block;
struct sm;
struct warp;

void memory_check_program(struct program *program);
void memory_check_start_block(struct sm *sm, const struct block *block);
// Call for each SM before any log is applied, since a logged service may free what was written.
void memory_check_commit(const struct sm *sm);
// For a runtime service that writes one byte for a thread, at a generic address that is valid.
void memory_check_write(const struct warp *warp, unsigned lane, uint64_t address);
// For each tap of a texture op: the lanes read `bytes` at these offsets from `base`.
void memory_check_texels(const struct warp *warp, uint64_t base, const row *offsets,
                         lane_mask lanes, unsigned bytes);
void memory_check_free(struct sm *sm);
