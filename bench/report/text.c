#include "report/formats.h"
#include "report/story.h"
#include "report/terminal.h"

void report_text(const struct comparison *comparison, FILE *out)
{
	struct page page = {&terminal_style, out};

	story_tell(&page, comparison);
}
