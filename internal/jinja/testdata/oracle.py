"""Renders templates with Jinja2.

Reads a JSON list of templates on standard input, and writes one JSON answer a line.
The argument is a JSON file of variables, of which each template gets a fresh copy.
"""

import json
import signal
import sys
import warnings

import jinja2


def give_up(*_):
    raise TimeoutError


warnings.simplefilter("ignore")
signal.signal(signal.SIGALRM, give_up)
environment = jinja2.Environment()
with open(sys.argv[1], "rb") as file:
    variables = file.read()

for template in json.load(sys.stdin.buffer):
    answer = {"template": template}
    signal.alarm(5)
    try:
        answer["output"] = environment.from_string(template).render(json.loads(variables))
    except Exception as error:
        answer["error"] = type(error).__name__
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode(errors="replace") + b"\n")
