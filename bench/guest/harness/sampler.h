/*
 * --explain: an untimed pass that samples the kernel functions in which a job spends its time.
 *
 * The software event cpu-clock needs no hardware counter, so it works in any guest. Only samples
 * inside the job's timed stretches count: its set-up is no part of its figure. Addresses become
 * names here, and never leave this file.
 */
#pragma once

#include <stdint.h>

struct job;
struct request;

/* Gives the job's metrics their "kernel_profile", or its result a warning that says why not. */
void sampler_explain(struct job *job, const struct request *request);
/* From any process of a job: a timed stretch, by the raw clock. Outside a pass it does nothing. */
void sampler_note_stretch(uint64_t start_ns, uint64_t stop_ns);
void sampler_close(void);
