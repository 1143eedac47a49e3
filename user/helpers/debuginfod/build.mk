debuginfod_LIBS := -ldebuginfod
