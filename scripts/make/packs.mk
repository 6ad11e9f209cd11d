# Packs: `make image PACKS="dev go my/folder"` builds a second image that holds real tools.
PACKS ?=
PACK_PARTS := $(BUILD)/packs/parts
DEV_SOURCES := cscope git make mbedtls-new mbedtls-old tcc zlib
DEV_PARTS := $(patsubst %,$(PACK_PARTS)/%.built,git repository make tcc cscope)

# Unlike the others, this archive has no top directory.
$(SOURCES)/tcc/.unpacked: config/sources/tcc
	@archive=$$(scripts/fetch-source.sh $<) && rm -rf $(@D) && mkdir -p $(@D) && \
		tar -xf "$$archive" -C $(@D) --no-same-owner
	@touch $@

$(PACK_PARTS)/%.built: scripts/packs/build-%.sh scripts/packs/workshop.sh $(MUSL)/.built
	$(if $(CROSS),$(error The dev pack runs its tools while it is built, so it cannot be cross-built))
	@echo "Building the dev pack's $*"
	@CODE_FLAGS='$(CODE_FLAGS)' $< $(PACK_PARTS)/$*
	@touch $@

$(PACK_PARTS)/git.built: $(SOURCES)/git/.unpacked $(SOURCES)/zlib/.unpacked
$(PACK_PARTS)/make.built: $(SOURCES)/make/.unpacked
$(PACK_PARTS)/tcc.built: $(SOURCES)/tcc/.unpacked
$(PACK_PARTS)/cscope.built: $(SOURCES)/cscope/.unpacked config/packs/no-screen/curses.h
$(PACK_PARTS)/repository.built: $(PACK_PARTS)/git.built $(SOURCES)/mbedtls-old/.unpacked \
	$(SOURCES)/mbedtls-new/.unpacked

$(BUILD)/packs/dev.built: $(DEV_PARTS) config/packs/dev $(wildcard config/packs/dev/*) \
		scripts/packs/assemble-dev.sh
	@scripts/packs/assemble-dev.sh $(BUILD)/packs/dev $(PACK_PARTS) $(DEV_SOURCES:%=config/sources/%)
	@touch $@

$(BUILD)/guestbench-dev.tar.gz: $(BUILD)/packs/dev.built $(STAGE_INPUTS) scripts/packs/add-packs.sh \
		scripts/pack-image.sh
	@scripts/packs/add-packs.sh $@ $(BUILD)/packs/dev

TEST_ALL_NEEDS += $(BUILD)/guestbench-dev.tar.gz
BENCHMARK_NEEDS += $(BUILD)/guestbench-dev.tar.gz

ifneq ($(strip $(PACKS)),)
NOTHING :=
PACK_NAMES := $(foreach pack,$(PACKS),$(notdir $(patsubst %/,%,$(pack))))
PACK_IMAGE := $(BUILD)/guestbench-$(subst $(NOTHING) ,-,$(PACK_NAMES)).tar.gz
PACK_DIRS := $(foreach pack,$(PACKS),$(if $(filter dev go,$(pack)),$(BUILD)/packs/)$(pack))
IMAGE_PRODUCTS += $(PACK_IMAGE)
override ARGS := --image $(PACK_IMAGE) $(ARGS)

ifneq ($(filter dev go,$(foreach pack,$(filter-out dev go,$(PACKS)),$(notdir $(pack:/=)))),)
$(error PACKS: the names dev and go are taken; give your directory another)
endif

ifneq ($(MAKELEVEL),0)
image: $(PACK_IMAGE)
endif

# Users' directories are outside make's sight, so these are made anew each time.
ifneq ($(strip $(PACKS)),dev)
.PHONY: go-pack $(PACK_IMAGE)
go-pack:
	@scripts/packs/assemble-go.sh $(BUILD)/packs/go

$(PACK_IMAGE): $(if $(filter go,$(PACKS)),go-pack) $(if $(filter dev,$(PACKS)),$(BUILD)/packs/dev.built) \
		$(STAGE_INPUTS)
	@scripts/packs/add-packs.sh $@ $(PACK_DIRS)
endif
endif
