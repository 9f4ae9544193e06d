/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A transcript of all that a driver hands the chip, by which two drivers can be compared. */
#ifndef MODEL_TRANSCRIPT_H
#define MODEL_TRANSCRIPT_H

#include "base/containers.h"

struct call;

struct transcript {
	bool on;
	bool overflowed;
	size_t bytes;
	struct fifo lines;	/* of char * */
};

/* The header of a line: some numbers, which its kind defines. */
struct line_header {
	const u32 *words;
	size_t count;
};

#define HEADER_WORDS(...) ((const u32[]){ __VA_ARGS__ })
#define HEADER(...) \
	((struct line_header){ HEADER_WORDS(__VA_ARGS__), \
			       ARRAY_SIZE(HEADER_WORDS(__VA_ARGS__)) })
#define NO_HEADER ((struct line_header){})

void transcribe(struct card *card, const char *kind, struct line_header header, const u8 *body,
		size_t body_bytes);
bool verb_transcript(struct call *call);

#endif
