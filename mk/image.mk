.PHONY: image
image: $(BUILD)/guestbench
