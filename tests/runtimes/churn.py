"""Makes functions, calls each once and frees it, so that the next gets its memory."""
import os
import time

# The recorder attaches meanwhile.
while not os.path.exists("gate"):
    time.sleep(0.02)
for number in range(100, 400):
    scope = {"call": os.getppid}
    source = "\n" * (number % 2) + f"def f{number % 150 + 100}(): call()"
    exec(compile(source, f"s{number}.py", "exec"), scope)
    scope[f"f{number % 150 + 100}"]()
    scope.clear()
