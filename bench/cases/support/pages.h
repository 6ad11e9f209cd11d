/* Mappings and page faults. */
#pragma once

#include "bench.h"

size_t page_bytes(void);
/* Like bench_map, but never made of huge pages, whatever the kernel's setting. */
char *map_small_pages(struct bench *b, size_t bytes);
void unmap(struct bench *b, void *memory, size_t bytes);
/* Writes `mark` to the first byte of each page. */
void touch_pages(char *memory, size_t bytes, char mark);
bool pages_are_marked(const char *memory, size_t bytes, char mark);

/* The page faults of this process so far. */
uint64_t fault_count(struct bench *b);
/* Passes also where faults are not counted, as on WSL1. */
void verify_faults(struct bench *b, uint64_t count_before, uint64_t at_least);
