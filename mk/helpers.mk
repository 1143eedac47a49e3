# Helper programs: the commands that need a library which weft itself must not link, as for HTTP.
#
# The sources in user/helpers/NAME/ become weft-NAME, which "weft NAME" runs. They may use all of
# user/. The folder's build.mk, if it has one, gives the helper's own libraries as NAME_LIBS.

HELPER_NAMES := $(notdir $(patsubst %/,%,$(wildcard user/helpers/*/)))
HELPERS := $(HELPER_NAMES:%=$(OUT)/weft-%)

-include $(wildcard user/helpers/*/build.mk)

$(foreach name,$(HELPER_NAMES),\
	$(eval $(OUT)/weft-$(name): $(call objects,$(call find_files,user/helpers/$(name),*.c))))

$(HELPERS): $(OUT)/weft-%: $(LIBRARY)
	$(call say,LINK)
	$(Q)$(LINK) $(filter %.o,$^) $(LIBRARY) $($*_LIBS) $(LIBS)

all: $(HELPERS)
