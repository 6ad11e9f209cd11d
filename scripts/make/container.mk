# tests/slow/container.sh runs the image, and the pod of the Kubernetes Job, under Podman.
TEST_ALL_PACKAGES += podman runc catatonit yq
TEST_ALL_NEEDS += $(BUILD)/guestbench.oci.tar
