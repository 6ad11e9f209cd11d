#include "lib/result/console.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "lib/base/hash.h"
#include "lib/base/unicode.h"

/* A line is "MARKER ID INDEX COUNT DATA CHECK". Its fixed length lets a cut line be joined. */
enum {
	PIECE_BYTES = 72,
	ID_LENGTH = 12,
	NUMBER_LENGTH = 5,
	DATA_LENGTH = PIECE_BYTES / 3 * 4,
	CHECK_LENGTH = 8,
	ID_AT = sizeof(CONSOLE_MARKER) - 1,
	INDEX_AT = ID_AT + ID_LENGTH + 1,
	COUNT_AT = INDEX_AT + NUMBER_LENGTH + 1,
	DATA_AT = COUNT_AT + NUMBER_LENGTH + 1,
	CHECK_AT = DATA_AT + DATA_LENGTH + 1,
	LINE_LENGTH = CHECK_AT + CHECK_LENGTH,
};

enum {
	/* The second copy stands in for lines that lost characters or were cut more than once. */
	COPIES = 2,
	/* How many foreign lines may lie between the two parts of a cut line. */
	JOIN_REACH = 64,
	/* Bounds the time that one log can take. */
	JOIN_ATTEMPT_LIMIT = 2000000,
};

/* The URL-safe kind, which a log in JSON does not escape. */
static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

struct piece {
	char id[ID_LENGTH];
	uint32_t index;
	uint32_t count;
	bool intact;
	size_t line;
	char bytes[PIECE_BYTES];
};

struct decoder {
	struct buffer pieces; /* of struct piece */
	size_t join_attempts;
	size_t first_marker_line;
};

/* FNV-1a. It only picks the good lines; the id, a SHA-256, vouches for the whole text. */
static uint32_t line_check(const char *line)
{
	uint32_t check = 0x811C9DC5U;

	for (size_t i = 0; i < CHECK_AT; i++)
		check = (check ^ (uint8_t)line[i]) * 0x01000193U;
	return check;
}

static void add_base64(struct buffer *lines, const uint8_t bytes[PIECE_BYTES])
{
	for (size_t i = 0; i < PIECE_BYTES; i += 3) {
		uint32_t group = (uint32_t)(bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2]);

		for (int shift = 18; shift >= 0; shift -= 6)
			buffer_add_char(lines, base64[group >> shift & 63]);
	}
}

char *console_frame(const char *json_text)
{
	size_t length = strlen(json_text);
	size_t count = length / PIECE_BYTES + 1;
	struct hash id = hash_bytes(json_text, length);
	struct buffer lines = {0};

	for (size_t sent = 0; sent < COPIES * count; sent++) {
		size_t index = sent % count;
		size_t left = length - index * PIECE_BYTES;
		size_t start = lines.length;
		uint8_t bytes[PIECE_BYTES] = {0};

		memcpy(bytes, json_text + length - left, left < PIECE_BYTES ? left : PIECE_BYTES);
		buffer_printf(&lines, CONSOLE_MARKER "%.*s %05x %05x ", ID_LENGTH, id.hex,
			      (unsigned)index, (unsigned)count);
		add_base64(&lines, bytes);
		buffer_add_char(&lines, ' ');
		buffer_printf(&lines, "%08" PRIx32 "\n", line_check(lines.data + start));
	}
	return buffer_take(&lines);
}

/* The value of a digit in an alphabet, or -1. */
static int digit_value(const char *alphabet, char digit)
{
	const char *found = digit ? strchr(alphabet, digit) : NULL;

	return found ? (int)(found - alphabet) : -1;
}

static bool read_hex(const char *text, size_t length, uint32_t *value)
{
	*value = 0;
	for (size_t i = 0; i < length; i++) {
		int digit = digit_value("0123456789abcdef", text[i]);

		if (digit < 0)
			return false;
		*value = *value << 4 | (uint32_t)digit;
	}
	return true;
}

static bool read_base64(const char *text, char bytes[PIECE_BYTES])
{
	uint32_t bits = 0;

	for (size_t i = 0; i < DATA_LENGTH; i++) {
		int digit = digit_value(base64, text[i]);

		if (digit < 0)
			return false;
		bits = bits << 6 | (uint32_t)digit;
		if (i % 4 != 0)
			*bytes++ = (char)(bits >> (6 - i % 4 * 2));
	}
	return true;
}

static bool read_heading(const char *line, struct piece *piece)
{
	uint32_t unused;

	memcpy(piece->id, line + ID_AT, ID_LENGTH);
	return read_hex(line + ID_AT, ID_LENGTH, &unused) &&
	       read_hex(line + INDEX_AT, NUMBER_LENGTH, &piece->index) &&
	       read_hex(line + COUNT_AT, NUMBER_LENGTH, &piece->count) &&
	       piece->index < piece->count;
}

/* Far cheaper than the check, and enough to turn down most attempts at a join. */
static bool has_separators(const char *line)
{
	return line[INDEX_AT - 1] == ' ' && line[COUNT_AT - 1] == ' ' && line[DATA_AT - 1] == ' ' &&
	       line[CHECK_AT - 1] == ' ';
}

static bool read_piece(const char *line, struct piece *piece)
{
	uint32_t check;

	return has_separators(line) && read_hex(line + CHECK_AT, CHECK_LENGTH, &check) &&
	       check == line_check(line) && read_heading(line, piece) &&
	       read_base64(line + DATA_AT, piece->bytes);
}

/*
 * A kernel message ends the line that it cuts, so the rest is the end of a later line. Where the
 * cut lies is unknown, as is any prefix of the log's own, so each place is tried.
 */
static bool join_piece(struct decoder *decoder, const char *head, const char *later,
		       const char *log_end, struct piece *piece)
{
	size_t head_length = strnlen(head, LINE_LENGTH - 1);

	for (unsigned reach = 0; reach <= JOIN_REACH && later < log_end; reach++) {
		size_t length = strlen(later);

		for (size_t kept = head_length; kept >= ID_AT && LINE_LENGTH - kept <= length;
		     kept--) {
			char line[LINE_LENGTH];

			if (decoder->join_attempts++ >= JOIN_ATTEMPT_LIMIT)
				return false;
			memcpy(line, head, kept);
			memcpy(line + kept, later + length - (LINE_LENGTH - kept),
			       LINE_LENGTH - kept);
			if (read_piece(line, piece))
				return true;
		}
		decoder->join_attempts += length / LINE_LENGTH + 1;
		if (strstr(later, CONSOLE_MARKER))
			break;
		later += length + 1;
	}
	return false;
}

/* `later` is where the next line starts. */
static void scan_line(struct decoder *decoder, const char *text, size_t line, const char *later,
		      const char *log_end)
{
	for (; (text = strstr(text, CONSOLE_MARKER)); text += ID_AT) {
		size_t length = strnlen(text, LINE_LENGTH);
		struct piece piece = {.line = line};

		if (!decoder->first_marker_line)
			decoder->first_marker_line = line;
		piece.intact = (length == LINE_LENGTH && read_piece(text, &piece)) ||
			       (decoder->join_attempts < JOIN_ATTEMPT_LIMIT &&
				join_piece(decoder, text, later, log_end, &piece));
		if (piece.intact || (length >= DATA_AT && read_heading(text, &piece)))
			buffer_append(&decoder->pieces, &piece, sizeof(piece));
	}
}

/* Drops the NULs and carriage returns that consoles add, and ends each line with a NUL. */
static void split_lines(struct buffer *log)
{
	size_t length = 0;

	for (size_t i = 0; i < log->length; i++)
		if (log->data[i] != '\0' && log->data[i] != '\r')
			log->data[length++] = log->data[i] == '\n' ? '\0' : log->data[i];
	log->length = length;
	buffer_add_char(log, '\0');
}

static int compare_pieces(const void *left_piece, const void *right_piece)
{
	const struct piece *left = left_piece;
	const struct piece *right = right_piece;
	int order = memcmp(left->id, right->id, ID_LENGTH);

	return order ? order : (left->index > right->index) - (left->index < right->index);
}

static int compare_frames(const void *left_frame, const void *right_frame)
{
	const struct console_frame *left = left_frame;
	const struct console_frame *right = right_frame;

	return (left->line > right->line) - (left->line < right->line);
}

/* The pieces share one id, and are sorted. */
static struct console_frame assemble(const struct piece *pieces, size_t piece_count)
{
	struct console_frame frame = {.line = pieces[0].line};
	uint32_t wanted = pieces[0].count;
	uint32_t found = 0;
	uint32_t last_index = 0;
	AUTO_BUFFER text = {0};

	for (const struct piece *piece = pieces; piece < pieces + piece_count; piece++) {
		if (piece->line < frame.line)
			frame.line = piece->line;
		if (!piece->intact || (found > 0 && piece->index == last_index))
			continue;
		buffer_append(&text, piece->bytes, PIECE_BYTES);
		wanted = piece->count;
		last_index = piece->index;
		found++;
	}

	struct hash hash = hash_bytes(buffer_text(&text), strlen(buffer_text(&text)));

	if (found < wanted)
		frame.damage =
			xformat("%" PRIu32 " of its %" PRIu32 " parts are missing or damaged",
				wanted - found, wanted);
	else if (memcmp(hash.hex, pieces[0].id, ID_LENGTH) != 0)
		frame.damage = xstrdup("its checksum is wrong");
	else
		frame.text = buffer_take(&text);
	return frame;
}

static struct console_frames assemble_all(struct piece *pieces, size_t count)
{
	struct console_frames frames = {.items = xcalloc(count + 1, sizeof(*frames.items))};

	if (count > 0)
		qsort(pieces, count, sizeof(*pieces), compare_pieces);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && memcmp(pieces[end].id, pieces[first].id, ID_LENGTH) == 0)
			end++;
		/* One bad line with an id of its own is another frame's line, hit in the id. */
		if (end - first > 1 || pieces[first].intact)
			frames.items[frames.count++] = assemble(pieces + first, end - first);
	}
	qsort(frames.items, frames.count, sizeof(*frames.items), compare_frames);
	return frames;
}

struct console_frames console_decode(const void *log, size_t length)
{
	struct decoder decoder = {0};
	AUTO_BUFFER text = {0};
	size_t line = 0;

	unicode_decode(&text, log, length);
	split_lines(&text);
	for (const char *at = text.data, *end = at + text.length, *next; at < end; at = next) {
		next = at + strlen(at) + 1;
		scan_line(&decoder, at, ++line, next, end);
	}

	struct console_frames frames = assemble_all((struct piece *)(void *)decoder.pieces.data,
						    decoder.pieces.length / sizeof(struct piece));

	if (frames.count == 0 && decoder.first_marker_line)
		frames.items[frames.count++] = (struct console_frame){
			.line = decoder.first_marker_line,
			.damage = xstrdup("none of its lines is whole"),
		};
	buffer_free(&decoder.pieces);
	return frames;
}

void console_frames_free(struct console_frames *frames)
{
	for (size_t i = 0; i < frames->count; i++) {
		free(frames->items[i].text);
		free(frames->items[i].damage);
	}
	free(frames->items);
	*frames = (struct console_frames){0};
}
