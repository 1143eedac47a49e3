# What arm64 adds to the build.

arm64_MACHINE := aarch64
arm64_DEB := arm64
arm64_TRIPLE := aarch64-linux-gnu
arm64_NATIVE_LIBS := -lunwind-aarch64
