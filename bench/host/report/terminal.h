/* Plain text that fits 100 columns. What is too long is folded, never cut. */
#pragma once

#include "host/report/page.h"

extern const struct page_style terminal_style;
