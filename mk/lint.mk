# Style and static checks.

C_FILES := $(call find_files,bpf user vmlinux tests,*.[ch])

.PHONY: format lint

format:
	$(Q)clang-format -i $(C_FILES)

lint:
	$(Q)clang-format --dry-run --Werror $(C_FILES)
