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

void transcribe(struct card *card, const char *kind, const u32 *header, size_t header_words,
		const u8 *body, size_t body_bytes);
bool verb_transcript(struct call *call);

/* The header of a line: some numbers, which its kind defines. */
#define HEADER_WORDS(...) ((const u32[]){ __VA_ARGS__ })
#define HEADER(...) HEADER_WORDS(__VA_ARGS__), ARRAY_SIZE(HEADER_WORDS(__VA_ARGS__))

#endif
