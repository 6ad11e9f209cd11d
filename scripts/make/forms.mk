# Other forms of an image. The patterns also serve images with packs.
$(BUILD)/%.wsl: $(BUILD)/%.tar.gz
	@cp $< $@

$(BUILD)/%.oci.tar: $(BUILD)/%.tar.gz scripts/pack-oci.sh
	@scripts/pack-oci.sh $< $@

FORMS := $(BUILD)/guestbench.wsl $(BUILD)/guestbench.oci.tar
TEST_NEEDS += $(FORMS)

.PHONY: forms
forms: ## Build the image as guestbench.wsl and as an OCI archive
	+@$(call prepare,,image $(FORMS))
	@echo "Built $(FORMS)"
