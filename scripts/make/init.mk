# The image's /sbin/init. From bench/ it links only the messages.
INIT_SOURCES := $(sort $(wildcard init/*.c)) bench/lib/message.c

$(BUILD)/init: $(call objects,$(OBJECTS),$(INIT_SOURCES))
	@$(CC) $(MUSL_LDFLAGS) -s $^ -o $@

TEST_NEEDS += $(BUILD)/init
