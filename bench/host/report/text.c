#include "host/report/formats.h"
#include "host/report/story.h"
#include "host/report/terminal.h"

void report_text(const struct comparison *comparison, FILE *out)
{
	struct page page = {&terminal_style, out};

	story_tell(&page, comparison);
}
