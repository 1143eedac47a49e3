view_LIBS := -lmicrohttpd
