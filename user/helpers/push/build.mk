push_LIBS := -lcurl
