# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# make [O=DIR] [SANITIZE=1] builds DIR/mthca-model.

O ?= ../../build/model

CFLAGS ?= -O2 -g
FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes $(shell pkgconf --cflags glib-2.0) $(CFLAGS)
OBJDIR := $(O)/optimised
ifeq ($(SANITIZE),1)
FLAGS += -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
OBJDIR := $(O)/asan
endif

PARTS := base bus control events fabric firmware memory queues transport
OBJECTS := $(patsubst %.c,$(OBJDIR)/%.o,$(wildcard *.c $(PARTS:=/*.c)))

# Both kinds of build may share one directory, so the program is a copy of the one asked for.
all: $(OBJDIR)/mthca-model
	@cmp -s $< $(O)/mthca-model || install $< $(O)/mthca-model

$(OBJDIR)/mthca-model: $(OBJECTS)
	$(CC) $(FLAGS) $(LDFLAGS) -o $@ $^ -libmad -lglib-2.0

$(OBJDIR)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) -I. -MMD -MP -c -o $@ $<

clean:
	rm -rf $(O)/optimised $(O)/asan $(O)/mthca-model

.PHONY: all clean

-include $(OBJECTS:.o=.d)
