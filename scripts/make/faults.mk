# bindfs stands in for a share that is slow or stops answering.
TEST_ALL_PACKAGES += bindfs
BENCHMARK_NEEDS += $(BUILD)/tests/programs/restrain
