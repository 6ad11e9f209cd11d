/* A comparison in each format. docs/reading-a-report.md and docs/result-format.md describe them. */
#pragma once

#include <stdio.h>

#include "host/compare/comparison.h"

void report_text(const struct comparison *comparison, FILE *out);
void report_markdown(const struct comparison *comparison, FILE *out);
void report_json(const struct comparison *comparison, FILE *out);
void report_csv(const struct comparison *comparison, FILE *out);
void report_benchstat(const struct comparison *comparison, FILE *out);
void report_html(const struct comparison *comparison, FILE *out);
