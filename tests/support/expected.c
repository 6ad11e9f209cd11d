#include "support/expected.h"

#include "lib/base/list.h"
#include "lib/base/text.h"
#include "lib/os/file.h"
#include "support/unit.h"

void for_each_expected(const char *dir,
		       void (*check)(const char *path, const char *key, const char *value))
{
	AUTO_FREE char *table = os_read_text("tests/data/EXPECTED.tsv", 1U << 20, NULL);
	AUTO_FREE char *prefix = xformat("%s/", dir);
	char *cursor = table;
	unsigned rows = 0;

	for (const char *line; (line = text_next_line(&cursor));) {
		AUTO_LIST fields = {0};

		if (!text_after(line, prefix))
			continue;
		list_split(&fields, line, "\t");
		assert_int_equal(fields.count, 3);

		AUTO_FREE char *path = path_join("tests/data", fields.items[0]);

		check(path, fields.items[1], fields.items[2]);
		rows++;
	}
	assert_true(rows > 0);
}
