import_LIBS := -lbabeltrace2 -ltracecmd -ltraceevent

# trace-cmd.h includes their headers by their bare names.
$(OUT)/obj/user/helpers/import/%.o $(OUT)/tidy/user/helpers/import/%.ok: private USER_FLAGS += \
	-isystem $(SYSROOT)/usr/include/traceevent -isystem $(SYSROOT)/usr/include/tracefs
