# Test programs and the targets that run them. T='WORD...' runs only the tests so named.

TEST_FLAGS := -Itests -DTEST_SOURCE_DIR='"$(CURDIR)/tests"'
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

suite_objects = $(call objects,$(wildcard tests/$(1)/*.c))
HARNESS := $(call suite_objects,harness)

.PHONY: test test-unit test-replay test-sanitize

$(OUT)/obj/tests/%.o: USER_FLAGS += $(TEST_FLAGS)

$(OUT)/tests/unit: $(call suite_objects,unit)
$(OUT)/tests/replay: $(call suite_objects,replay)
$(OUT)/tests/live: $(call suite_objects,live)
$(addprefix $(OUT)/tests/,unit replay live): $(HARNESS) $(LIBRARY) | $(WEFT)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(VARIANT_FLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o,$^) \
		$(LIBRARY) -ljansson $(LIBS)

test-unit test-replay: test-%: $(OUT)/tests/%
	$(Q)$< $(T)

test-sanitize:
	$(Q)$(MAKE) OUT=build/sanitize VARIANT_FLAGS='$(SANITIZE)' test-unit test-replay

test: test-unit test-replay
	$(Q)$(MAKE) test-sanitize
