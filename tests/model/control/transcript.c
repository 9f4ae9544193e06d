// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Keeps the transcript. Documentation/testing/model.md lists the kinds of line. */
#include <err.h>

#include "card.h"

#define MAX_TRANSCRIPT_BYTES (64 * MIB)

/* Adds the line "KIND HEADER... / BODY...", all in hexadecimal words. */
void transcribe(struct card *card, const char *kind, struct line_header header, const u8 *body,
		size_t body_bytes)
{
	struct transcript *transcript = &card->transcript;
	size_t bytes;
	char *line;
	FILE *out;

	if (!transcript->on)
		return;
	if (transcript->bytes > MAX_TRANSCRIPT_BYTES) {
		transcript->overflowed = true;
		return;
	}
	out = open_memstream(&line, &bytes);
	if (!out)
		err(EXIT_FAILURE, "open_memstream");
	fputs(kind, out);
	for (size_t i = 0; i < header.count; i++)
		fprintf(out, " %x", header.words[i]);
	fputs(" /", out);
	for (size_t offset = 0; offset + sizeof(u32) <= body_bytes; offset += sizeof(u32))
		fprintf(out, " %x", get32(body, offset));
	fclose(out);
	transcript->bytes += bytes;
	fifo_push(&transcript->lines, &line, sizeof(line));
}

/* Empties the transcript, into @out if there is one. */
static void drain(struct transcript *transcript, FILE *out)
{
	for (u32 number = 0; fifo_count(&transcript->lines); number++) {
		char *line = *(char **)fifo_first(&transcript->lines);

		if (out)
			fprintf(out, "%u %s\n", number, line);
		free(line);
		transcript->lines.head++;
	}
	transcript->bytes = 0;
	transcript->overflowed = false;
}

bool verb_transcript(struct call *call)
{
	enum { START, STOP, READ, MARK };
	struct transcript *transcript = &call->card->transcript;
	int action = call_choice(call, NAMES("start", "stop", "read", "mark"));
	char mark[80];

	if (action < 0)
		return false;
	if (call->count != 1 + (action == MARK))
		return refuse(call->out, "usage: transcript start|stop|read|mark NAME");
	if (action == MARK) {
		snprintf(mark, sizeof(mark), "mark.%s", call->words[1]);
		transcribe(call->card, mark, NO_HEADER, NULL, 0);
	} else if (action != READ) {
		drain(transcript, NULL);
		transcript->on = action == START;
	} else if (transcript->overflowed) {
		return refuse(call->out, "the transcript has outgrown %llu MiB; start it anew",
			      MAX_TRANSCRIPT_BYTES / MIB);
	} else {
		drain(transcript, call->out);
	}
	return true;
}
