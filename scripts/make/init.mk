# The image's /sbin/init. It links nothing from bench/.
INIT_SOURCES := $(sort $(wildcard init/*.c))

$(BUILD)/init: $(call objects,$(OBJECTS),$(INIT_SOURCES))
	@$(CC) $(MUSL_LDFLAGS) -s $^ -o $@

TEST_NEEDS += $(BUILD)/init
