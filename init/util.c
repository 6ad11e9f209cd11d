#include "util.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

size_t read_file(const char *path, char *text, size_t size)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	ssize_t count;

	if (file >= 0) {
		while ((count = read(file, text + length, size - 1 - length)) > 0)
			length += (size_t)count;
		close(file);
	}
	text[length] = '\0';
	return length;
}

size_t split_words(char *line, const char *separator, char **words, size_t limit)
{
	size_t count = 0;

	for (char *word; count < limit && (word = strsep(&line, separator));)
		if (*word)
			words[count++] = word;
	return count;
}

int64_t now_ms(void)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void pause_briefly(void)
{
	nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}
