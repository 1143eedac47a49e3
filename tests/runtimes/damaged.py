"""Makes a syscall while its frame's link to its caller is wrong. For 3.11."""
import ctypes
import os
import sys
import time

FRAME_OF_OBJECT = 24
PREVIOUS = 48


def call_with_link(make_link):
    frame = ctypes.c_uint64.from_address(id(sys._getframe()) + FRAME_OF_OBJECT).value
    link = ctypes.c_uint64.from_address(frame + PREVIOUS)
    right = link.value
    link.value = make_link(frame)
    os.getppid()
    link.value = right


while not os.path.exists("gate"):
    time.sleep(0.02)
zeros = ctypes.create_string_buffer(256)
call_with_link(lambda frame: 0xDEAD0000)
call_with_link(lambda frame: ctypes.addressof(zeros))
call_with_link(lambda frame: frame)
