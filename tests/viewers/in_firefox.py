"""Usage: in_firefox.py ADDRESS...

Opens weft's front end at each address in Firefox, shows the worst of the first finding, and prints
what is then on the screen as a line of JSON. It speaks Marionette, the protocol built into Firefox.
"""

import json
import os
import pathlib
import socket
import subprocess
import sys
import time

SETTLED = "return document.body.getAttribute('aria-busy') == 'false'"
SHOW = "document.querySelector('.finding button').click()"
FINDING = "return document.querySelector('.finding').textContent"
LOOK = """
const canvas = document.querySelector('canvas');
const pixels = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;

return {
    sentence: document.querySelector('.sentence').textContent,
    frames: document.querySelectorAll('.frames div').length,
    colors: new Set(pixels).size,
};
"""


def receive(replies):
    length = b""
    while not length.endswith(b":"):
        length += replies.read(1) or sys.exit("Firefox has hung up")
    return json.loads(replies.read(int(length[:-1])))


def connect(firefox, profile):
    port = profile / "MarionetteActivePort"
    while not port.exists() or not port.read_text():
        if firefox.poll() is not None:
            sys.exit("Firefox has ended")
        time.sleep(0.05)
    return socket.create_connection(("127.0.0.1", int(port.read_text())))


def main():
    profile = pathlib.Path("firefox").absolute()
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')
    firefox = subprocess.Popen(
        ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
        env={"PATH": os.environ["PATH"], "HOME": str(profile)},
        stdout=sys.stderr,
    )
    connection = connect(firefox, profile)
    replies = connection.makefile("rb")
    receive(replies)

    def call(command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = receive(replies)
        return sys.exit(f"{command}: {error}") if error else result

    def run(script):
        return call("WebDriver:ExecuteScript", script=script, args=[])["value"]

    def run_settled(script):
        while not run(SETTLED):
            time.sleep(0.05)
        return run(script)

    call("WebDriver:NewSession")
    for address in sys.argv[1:]:
        call("WebDriver:Navigate", url=address)
        finding = run_settled(FINDING)
        run(SHOW)
        print(json.dumps({"finding": finding, **run_settled(LOOK)}))
    call("Marionette:Quit")
    firefox.wait()


main()
