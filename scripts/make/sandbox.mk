# What `boot --on sandbox` runs, and what its tests use.
RUN_PACKAGES += bubblewrap tar gzip
TEST_PACKAGES += util-linux procps
